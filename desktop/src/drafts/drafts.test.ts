// @vitest-environment happy-dom
import { beforeEach, expect, test, vi } from "vitest";
import { connectFakeDraftServer } from "./fakeDraftServer";

async function loadPage() {
  vi.resetModules();
  const server = await connectFakeDraftServer();
  const drafts = (await import(".")).getThreadDrafts("thr_1");
  const expectStored = (value: unknown, key = "prompt") =>
    expect.poll(() => server.getContent("thr_1", key)).toBe(JSON.stringify(value));
  return { server, drafts, expectStored };
}

beforeEach(() => {
  vi.restoreAllMocks();
  localStorage.clear();
});

test("text that two windows wrote without seeing each other is kept from both", async () => {
  const { server, drafts, expectStored } = await loadPage();
  await drafts.refresh();
  server.writeValue("thr_1", "prompt", "theirs");
  server.writeValue("thr_1", "list", [{ id: "a" }]);
  drafts.set("prompt", "ours");
  drafts.set("list", [{ id: "b" }]);
  await expectStored("theirs\n\nours");
  await expectStored([{ id: "a" }, { id: "b" }], "list");
});

test("a deletion does not remove text that this window has not seen", async () => {
  const { server, drafts, expectStored } = await loadPage();
  drafts.set("prompt", "sent");
  await expectStored("sent");
  server.writeValue("thr_1", "prompt", "newer");
  drafts.set("prompt", undefined);
  await expect.poll(() => drafts.get("prompt")).toBe("newer");
  await expectStored("newer");
  drafts.set("prompt", undefined);
  await expectStored(undefined);
});

test("text typed while disconnected is stored after reconnecting", async () => {
  const { server, drafts, expectStored } = await loadPage();
  server.connection.setState({ status: "lost" });
  drafts.set("prompt", "offline");
  await expect.poll(() => localStorage.length).toBe(1);
  server.connection.setState({ status: "ready" });
  await expectStored("offline");
  await expect.poll(() => localStorage.length).toBe(0);
});

test("text typed while disconnected is stored by the next page load, and merged with newer text", async () => {
  const previousPage = await loadPage();
  previousPage.server.connection.setState({ status: "failed" });
  previousPage.drafts.set("prompt", "offline");
  await expect.poll(() => localStorage.length).toBe(1);

  vi.resetModules();
  const server = await connectFakeDraftServer();
  server.writeValue("thr_1", "prompt", "elsewhere");
  (await import(".")).getThreadDrafts("thr_1");
  await expect.poll(() => server.getContent("thr_1", "prompt")).toBe(JSON.stringify("offline\n\nelsewhere"));
  await expect.poll(() => localStorage.length).toBe(0);
});

test("two drafts of a file are merged by line, and both sides of an overlap are kept", async () => {
  const { mergeDrafts } = await import("@/features/files/documents/mergeDrafts");
  const base = { content: "a\r\nb\r\nc\r\n", sha256: "abc", encoding: "utf-8" };
  const mergeTexts = (ours: string, theirs: string) =>
    mergeDrafts({ text: ours, base }, { text: theirs, base }).text;
  expect(mergeTexts("A\nb\nc\n", "a\nb\nC\n")).toBe("A\nb\nC\n");
  expect(mergeTexts("a\nB\nc\n", "a\nX\nc\n")).toBe(
    "a\n<<<<<<< this window\nB\n=======\nX\n>>>>>>> another window\nc\n",
  );
});
