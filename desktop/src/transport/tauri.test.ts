// @vitest-environment happy-dom
import type { Channel } from "@tauri-apps/api/core";
import { clearMocks, mockIPC } from "@tauri-apps/api/mocks";
import { afterEach, expect, test, vi } from "vitest";
import { createTauriTransport } from "./tauri";

afterEach(clearMocks);

/** Mocks the Rust commands. Each `send` stays pending until the test calls its `finish`. */
function mockTauriShell() {
  const channels: Channel<unknown>[] = [];
  const writes: { lines: string; finish(): void }[] = [];
  const openedUrls: string[] = [];
  mockIPC((command, args) => {
    const { channel, lines, url } = args as { channel: Channel<unknown>; lines: string; url: string };
    if (command === "send") return new Promise<void>((finish) => writes.push({ lines, finish }));
    return command === "attach" ? channels.push(channel) : openedUrls.push(url);
  });
  return { channels, writes, openedUrls };
}

const createListener = () => ({ onLine: vi.fn(), onClose: vi.fn() });

test("lines wait for the call in flight, and keep their order", async () => {
  const { writes } = mockTauriShell();
  const transport = createTauriTransport();
  await transport.open(createListener());
  for (const line of ["a", "b", "c"]) transport.send(line);
  await vi.waitFor(() => expect(writes).toHaveLength(1));
  writes[0]?.finish();
  await vi.waitFor(() => expect(writes.map((write) => write.lines)).toEqual(["a\n", "b\nc\n"]));
});

test("lines queued for an exited sidecar are not sent to its replacement", async () => {
  const { channels, writes } = mockTauriShell();
  const [transport, first, second] = [createTauriTransport(), createListener(), createListener()];
  await transport.open(first);
  transport.send("in flight");
  transport.send("queued");
  channels[0]?.onmessage({ closed: "It crashed." });
  transport.send("late");
  await transport.open(second);
  transport.send("new");
  writes[0]?.finish();
  channels[0]?.onmessage({ line: "stale" });
  channels[1]?.onmessage({ line: "fresh" });
  await vi.waitFor(() => expect(writes.map((write) => write.lines)).toEqual(["in flight\n", "new\n"]));
  expect(first.onClose.mock.calls).toEqual([["It crashed."]]);
  expect([first.onLine.mock.calls, second.onLine.mock.calls]).toEqual([[], [["fresh"]]]);
});

test("only web links are opened, with their scheme as the capability spells it", async () => {
  const { openedUrls } = mockTauriShell();
  for (const url of ["file:///tmp/a", "javascript:void 0", "HTTPS://example.invalid/A"])
    createTauriTransport().openLink(url);
  await vi.waitFor(() => expect(openedUrls).toEqual(["https://example.invalid/A"]));
});
