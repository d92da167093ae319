// Carries text that is too large for one message, in parts.
import { MAX_PART_BYTES } from "@/generated/limits";
import type { Download, Upload } from "@/generated/protocol";
import { rpc } from "./instance";

/** Text up to this length fits one part in any encoding. */
const MAX_INLINE_CHARS = MAX_PART_BYTES / 4;

/** Sends `text` in parts if it is large, then calls `send` with the params that stand for it. */
export async function uploadText<R>(
  text: string,
  send: (params: { content: string; upload?: Upload }) => Promise<R>,
): Promise<R> {
  if (text.length <= MAX_INLINE_CHARS) return send({ content: text });
  const [transferId, parts] = [crypto.randomUUID(), splitText(text)];
  try {
    await Promise.all(
      parts.map((content, index) => rpc.call("transfer/write", { transferId, index, content })),
    );
    return await send({ content: "", upload: { transferId, partCount: parts.length } });
  } finally {
    closeTransfer(transferId);
  }
}

/** Returns the parts of `download`, followed by `lastPart`. */
export async function downloadText(download: Download | null, lastPart: string): Promise<string> {
  if (!download) return lastPart;
  const { transferId, partCount } = download;
  try {
    const parts = await Promise.all(
      Array.from({ length: partCount }, (_, index) => rpc.call("transfer/read", { transferId, index })),
    );
    return [...parts.map(({ content }) => content), lastPart].join("");
  } finally {
    closeTransfer(transferId);
  }
}

/** Splits `text` at character boundaries into parts of at most `MAX_PART_BYTES` as UTF-8. */
function splitText(text: string): string[] {
  const [encoder, buffer] = [new TextEncoder(), new Uint8Array(MAX_PART_BYTES)];
  const parts: string[] = [];
  for (let offset = 0; offset < text.length;) {
    const { read } = encoder.encodeInto(text.slice(offset, offset + MAX_PART_BYTES), buffer);
    parts.push(text.slice(offset, (offset += read)));
  }
  return parts;
}

function closeTransfer(transferId: string): void {
  // This fails only on a disconnect, which also ends the transfer.
  rpc.call("transfer/close", { transferId }).catch(() => undefined);
}
