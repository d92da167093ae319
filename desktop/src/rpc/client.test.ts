import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import type { Transport, TransportListener } from "@/transport";
import { RpcClient } from "./client";
import { subscribeToThread } from "./events";

interface SentMessage {
  id?: number;
  method: string;
  params: Record<string, unknown>;
}

/** A transport with which the test controls the order of responses and when the connection closes. */
class FakeTransport implements Transport {
  sent: SentMessage[] = [];
  listener!: TransportListener;

  async open(listener: TransportListener) {
    this.listener = listener;
  }
  send(line: string) {
    const message = JSON.parse(line) as SentMessage;
    if (message.method !== "initialize") this.sent.push(message);
    else
      this.emitMessage({ id: message.id, result: { capabilities: { methods: [], maxMessageBytes: 1000 } } });
  }
  emitMessage(message: object) {
    this.listener.onLine(JSON.stringify(message));
  }
  async respondToLastRequest(result: object) {
    this.emitMessage({ id: this.sent.at(-1)?.id, result });
    await vi.advanceTimersByTimeAsync(0);
  }
  openLink() {}
}

let transport: FakeTransport;
let rpc: RpcClient;
const readThread = (signal?: AbortSignal, threadId = "t") => rpc.call("thread/read", { threadId }, signal);

beforeEach(async () => {
  vi.useFakeTimers();
  await (rpc = new RpcClient()).start((transport = new FakeTransport()));
});
afterEach(() => void vi.useRealTimers());

describe("calls", () => {
  test("responses are matched to requests in any order, and other lines are ignored", async () => {
    const [first, second] = [readThread(), readThread()];
    for (const noise of ["Welcome to the host", "null", '{"id":1,"result":{}}'])
      transport.listener.onLine(noise);
    const error = { message: "No such Thread", data: { code: "THREAD_NOT_FOUND", details: { a: 1 } } };
    transport.emitMessage({ id: transport.sent[1]?.id, error });
    transport.emitMessage({ id: transport.sent[0]?.id, result: { thread: "one" } });
    await expect(second).rejects.toMatchObject({ message: "No such Thread", ...error.data });
    expect(await first).toEqual({ thread: "one" });
  });

  test("an abort cancels the work in the server", async () => {
    const controller = new AbortController();
    const call = readThread(controller.signal);
    controller.abort();
    await expect(call).rejects.toMatchObject({ code: "CANCELLED" });
    expect(transport.sent[1]).toMatchObject({
      method: "$/cancelRequest",
      params: { id: transport.sent[0]?.id },
    });
  });

  test("a request is measured in bytes, and one that is too long is not sent", async () => {
    await expect(readThread(undefined, "€".repeat(400))).rejects.toMatchObject({ code: "INVALID_REQUEST" });
    expect(transport.sent).toEqual([]);
  });

  test("pages follow the cursor to the end", async () => {
    const entries: unknown[] = [];
    const reading = (async () => {
      for await (const page of rpc.iterPages("undo/list", { threadId: "t" })) entries.push(...page.entries);
    })();
    await transport.respondToLastRequest({ entries: [1], nextCursor: "next" });
    await transport.respondToLastRequest({ entries: [2], nextCursor: null });
    await reading;
    expect([entries, transport.sent.map(({ params }) => params.cursor)]).toEqual([
      [1, 2],
      [undefined, "next"],
    ]);
  });
});

describe("a server crash", () => {
  test("rejects pending requests and reconnects without resending them", async () => {
    const call = readThread();
    transport.listener.onClose("It crashed");
    await expect(call).rejects.toMatchObject({ code: "DISCONNECTED" });
    expect(rpc.connection.getState()).toMatchObject({ status: "lost", reason: "It crashed" });
    await vi.runAllTimersAsync();
    expect(rpc.connection.getState()).toMatchObject({ status: "ready", epoch: 2 });
    expect(transport.sent).toHaveLength(1);
  });

  test.each([
    [0, "failed"],
    [60_000, "ready"],
  ])("repeated %i ms after each start ends with status %s", async (lifetime, status) => {
    for (let crash = 0; crash < 4; crash++) {
      await vi.advanceTimersByTimeAsync(lifetime);
      transport.listener.onClose("It crashed");
      await vi.runAllTimersAsync();
    }
    expect(rpc.connection.getState().status).toBe(status);
    await rpc.reconnect();
    expect(rpc.connection.getState().status).toBe("ready");
  });
});

describe("a Thread's events", () => {
  const createEvent = (sequence: number, threadId = "t") => ({ sequence, threadId });
  const emitEvent = (sequence: number, threadId?: string) =>
    transport.emitMessage({ method: "item.delta", params: createEvent(sequence, threadId) });
  const respondWithReplay = (sequences: number[], hasMore = false) =>
    transport.respondToLastRequest({ events: sequences.map((sequence) => createEvent(sequence)), hasMore });

  function recordEvents(after?: number) {
    const receivedSequences: number[] = [];
    const stop = subscribeToThread(
      rpc,
      "t",
      (events) => receivedSequences.push(...events.map(({ sequence }) => sequence)),
      after,
    );
    return { receivedSequences, stop };
  }

  test("come in order and once, whatever arrives during the replay", async () => {
    const { receivedSequences, stop } = recordEvents(0);
    emitEvent(4);
    await respondWithReplay([1, 2], true);
    emitEvent(3);
    await respondWithReplay([3, 4]);
    emitEvent(4);
    emitEvent(5, "another");
    stop();
    emitEvent(5);
    expect(receivedSequences).toEqual([1, 2, 3, 4]);
  });

  test.each([
    ["a gap", () => emitEvent(10)],
    ["an overflow", () => transport.emitMessage({ method: "server.warning", params: {} })],
    ["a restart", () => transport.listener.onClose("It crashed")],
  ])("are replayed after %s", async (_, triggerFailure) => {
    const { receivedSequences } = recordEvents();
    emitEvent(7);
    triggerFailure();
    await vi.runAllTimersAsync();
    expect(transport.sent).toMatchObject([{ method: "event/replay", params: { after: 7 } }]);
    await respondWithReplay([8, 9, 10]);
    expect(receivedSequences).toEqual([7, 8, 9, 10]);
  });
});
