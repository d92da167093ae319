// @vitest-environment happy-dom
// Browser storage is a released format. Each literal key and value here is what 0.3.0 wrote.
import { createElement } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { beforeEach, expect, test, vi } from "vitest";
import { connectFakeDraftServer } from "@/drafts/fakeDraftServer";
import type { Thread } from "@/generated/protocol";

const FILE_DRAFT = '{"text":"edited\\n","base":{"content":"saved\\r\\n","sha256":"abc","encoding":"cp1252"}}';
const LAYOUT_ENTRIES = {
  'workbench.files.1.open:"/repo":':
    '{"open":[{"path":"b.txt","encoding":"utf-16-le"},{"path":"src/a.py","encoding":"cp1252"}],"active":"src/a.py"}',
  'workbench.files.1.expanded:"/repo":': '["src"]',
};
const COMMENT_DRAFT = { id: "new 3 a.py", path: "a.py", side: "new", line: 3, lineText: "pass" };
const PREFERENCES = {
  theme: "dark",
  "changes.layout": "split",
  "changes.ignoreWhitespace": true,
  "changes.hideViewed": true,
  "changes.listHidden": true,
  "comment.drafts.thr_1": [COMMENT_DRAFT],
  "comment.text.thr_1.new 3 a.py": "Handle the error",
  "prompt.thr_1": "A prompt",
  "commit.thr_2": "A message",
  "search.form": {
    query: "retries",
    scope: "repositories",
    repositories: "a/b",
    projectIds: [],
    maxResults: 3,
  },
  "tests.started": [
    { threadId: "thr_1", runId: "run_1", command: { id: "pytest" }, startedAt: 5, previous: "itm_1" },
  ],
};

function renderHook<T>(useHook: () => T): T | undefined {
  let result: T | undefined;
  function Probe() {
    result = useHook();
    return null;
  }
  const root = createRoot(document.createElement("div"));
  flushSync(() => root.render(createElement(Probe)));
  root.unmount();
  return result;
}

beforeEach(() => {
  vi.resetModules();
  localStorage.clear();
  localStorage.setItem("workbench.preferences", JSON.stringify({ state: PREFERENCES, version: 1 }));
});

test("unsaved file text moves to the server, and the layout is restored and written back unchanged", async () => {
  for (const [key, value] of Object.entries(LAYOUT_ENTRIES)) localStorage.setItem(key, value);
  localStorage.setItem('workbench.files.1.draft:"/repo":src/a.py', FILE_DRAFT);
  const server = await connectFakeDraftServer();
  const { getWorkspaceFileState } = await import("@/features/files/workspaceFileState");
  const { documents, directories } = getWorkspaceFileState({ id: "thr_1", workspacePath: "/repo" } as Thread);
  const draft = { text: "edited\n", base: { content: "saved\r\n", sha256: "abc", encoding: "cp1252" } };
  await expect
    .poll(() => documents.all)
    .toMatchObject([
      { path: "b.txt", encoding: "utf-16-le" },
      { path: "src/a.py", encoding: "cp1252", draft },
    ]);
  const { activeId } = documents.store.getState();
  expect(documents.get(activeId)?.path).toBe("src/a.py");
  expect(directories.store.getState().expanded).toEqual(new Set(["src"]));
  expect(server.getContent("/repo", "src/a.py")).toBe(FILE_DRAFT);
  expect(Object.keys(localStorage).filter((key) => key.includes("draft"))).toEqual([]);

  localStorage.clear();
  documents.edit(activeId!, "edited\n");
  directories.setExpanded(["src"]);
  expect({ ...localStorage }).toEqual(LAYOUT_ENTRIES);
});

test("unsaved comments, prompts and commit messages of every Thread move to the server", async () => {
  const server = await connectFakeDraftServer();
  const { useDrafts, useUnsavedText } = await import("@/features/changes/comments/drafts");
  await expect.poll(() => renderHook(() => useDrafts("thr_1"))).toEqual([COMMENT_DRAFT]);
  expect(server.getContent("thr_1", "prompt")).toBe('"A prompt"');
  expect(server.getContent("thr_2", "commit")).toBe('"A message"');
  expect(localStorage.getItem("workbench.preferences")).not.toContain("A message");
  expect(renderHook(() => useUnsavedText("thr_1", COMMENT_DRAFT.id)[0])).toBe("Handle the error");
});

test("the theme, the diff options and the search form are restored", async () => {
  const { useTheme } = await import("@/frame/theme");
  const { useViewOptions } = await import("@/features/changes/model/options");
  const { getPreference } = await import("@/ui/preferences");
  const { EMPTY_FORM, toSearchRequest } = await import("@/features/search/request");
  expect(renderHook(useTheme)).toBe("dark");
  expect(renderHook(useViewOptions)).toMatchObject({
    layout: "split",
    ignoreWhitespace: true,
    hideViewed: true,
    listHidden: true,
  });
  expect(toSearchRequest(getPreference("search.form", EMPTY_FORM))).toEqual({
    query: "retries",
    repositories: ["a/b"],
    projectIds: [],
    maxResults: 3,
  });
});

test("the selected Thread, tab and panes are restored", async () => {
  const state = { threadId: "thr_1", tab: "files", sidebarOpen: false, paneOpen: true };
  sessionStorage.setItem("workbench.navigation", JSON.stringify({ state, version: 1 }));
  const { useNavigation } = await import("@/frame/navigation");
  expect(useNavigation.getState()).toEqual(state);
});

test("a test run that was in progress is followed after connecting", async () => {
  const { rpc } = await import("@/rpc");
  const { useAttempts } = await import("@/features/tests/runs");
  const callSpy = vi.spyOn(rpc, "call").mockReturnValue(new Promise(() => {}));
  rpc.connection.setState({ status: "ready", epoch: 1 });
  expect(callSpy).toHaveBeenCalledWith(
    "test/follow",
    { threadId: "thr_1", runId: "run_1" },
    expect.anything(),
  );
  expect(useAttempts.getState().thr_1).toMatchObject({ command: { id: "pytest" }, startedAt: 5 });
});
