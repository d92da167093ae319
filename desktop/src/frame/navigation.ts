import { createContext, use } from "react";
import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";
import type { Thread } from "@/generated/protocol";
import { createRpcQuery, invalidateQueries, queryClient, rpc } from "@/rpc";

interface NavigationState {
  threadId: string | undefined;
  tab: string;
  sidebarOpen: boolean;
  paneOpen: boolean;
}

/** Below this window width, frame.css makes the side pane cover the tab. */
const MIN_WIDTH_FOR_PANE = 700;
const MIN_WIDTH_FOR_SIDEBAR = 1000;
const MIN_WIDTH_FOR_BOTH = 1300;

/** Persisted in sessionStorage, so that each browser tab can show a different Thread. */
export const useNavigation = create(
  persist<NavigationState>(
    () => ({
      threadId: undefined,
      tab: "changes",
      sidebarOpen: innerWidth >= MIN_WIDTH_FOR_SIDEBAR,
      paneOpen: innerWidth >= 1500,
    }),
    { name: "workbench.navigation", version: 1, storage: createJSONStorage(() => sessionStorage) },
  ),
);

for (const breakpoint of [MIN_WIDTH_FOR_SIDEBAR, MIN_WIDTH_FOR_BOTH]) {
  matchMedia(`(width < ${breakpoint}px)`).addEventListener("change", ({ matches }) => {
    if (matches && (breakpoint === MIN_WIDTH_FOR_SIDEBAR || useNavigation.getState().paneOpen))
      showSidebar(false);
  });
}

export function showTab(tab: string): void {
  useNavigation.setState({ tab, ...(innerWidth < MIN_WIDTH_FOR_PANE && { paneOpen: false }) });
}

export function showPane(paneOpen = true): void {
  useNavigation.setState({
    paneOpen,
    ...(paneOpen && innerWidth < MIN_WIDTH_FOR_BOTH && { sidebarOpen: false }),
  });
}

export function showSidebar(sidebarOpen = true): void {
  useNavigation.setState({
    sidebarOpen,
    ...(sidebarOpen && innerWidth < MIN_WIDTH_FOR_BOTH && { paneOpen: false }),
  });
}

export function cacheThread(thread: Thread): void {
  queryClient.setQueryData(createRpcQuery("thread/read", { threadId: thread.id }).queryKey, { thread });
}

let latestSelectionId = 0;

export function selectThread(thread: Thread | undefined): void {
  latestSelectionId++;
  if (thread) cacheThread(thread);
  useNavigation.setState({ threadId: thread?.id });
}

export function showConversation(thread: Thread): void {
  selectThread(thread);
  showPane();
}

/** Selects the project's default Thread, or that of its worktree at `path`, creating it if necessary. */
export async function selectProject(projectId: string, path?: string): Promise<void> {
  const selectionId = ++latestSelectionId;
  const { project } = await queryClient.fetchQuery(createRpcQuery("project/read", { projectId }));
  const { thread } = await rpc.call("workspace/open", { path: path ?? project.canonicalPath });
  void invalidateQueries("project/list");
  if (selectionId === latestSelectionId) selectThread(thread);
}

export const ViewActiveContext = createContext(true);

/** Returns false while the calling tab or pane is mounted but hidden. */
export function useTabActive(): boolean {
  return use(ViewActiveContext);
}
