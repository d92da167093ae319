import { hasErrorCode } from "@/rpc/errors";

/** At up to three UTF-8 bytes per code unit, a chunk is within the size limit of one write. */
const CHUNK_CODE_UNITS = 16_384;
const RETRY_MS = 100;

/** Returns a function that queues input. It is written in order and in chunks, with a retry under backpressure. */
export function createInputQueue(
  write: (data: string) => Promise<unknown>,
  onError: (error: unknown) => void,
) {
  let buffer = "";
  let sending = false;
  let interruptCount = 0;

  async function flushBuffer(): Promise<void> {
    sending = true;
    while (buffer) {
      const splitsSurrogatePair = /[\ud800-\udbff]/.test(buffer.charAt(CHUNK_CODE_UNITS - 1));
      const chunk = buffer.slice(0, CHUNK_CODE_UNITS + Number(splitsSurrogatePair));
      const previousInterruptCount = interruptCount;
      buffer = buffer.slice(chunk.length);
      try {
        await write(chunk);
      } catch (error) {
        if (hasErrorCode(error, "CONFLICT")) {
          if (interruptCount === previousInterruptCount) buffer = chunk + buffer;
          await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        } else {
          buffer = "";
          onError(error);
        }
      }
    }
    sending = false;
  }

  return (data: string): void => {
    // Ctrl-C discards the rest of a paste and bypasses the queue.
    if (data === "\x03" && buffer.length > CHUNK_CODE_UNITS) buffer = "";
    if (data === "\x03" && !buffer) {
      interruptCount++;
      write(data).catch(onError);
      return;
    }
    buffer += data;
    if (!sending) void flushBuffer();
  };
}
