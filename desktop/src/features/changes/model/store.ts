import { flushSync } from "react-dom";
import { createStore, type StoreApi, useStore } from "zustand";
import { shallow } from "zustand/shallow";
import { useWorkspace } from "@/frame";
import type { DraftLocation } from "../comments/commentDraft";
import type { ExpandedContext } from "./blocks";
import type { ReadingPosition } from "./readingPosition";
import type { Selection } from "./selection";
import type { DiffSource } from "./source";

export interface ChangesState {
  /** Undefined selects the Thread's default source. */
  source?: DiffSource;
  panel: "files" | "commits";
  /** Filters the commit log to this path. */
  historyPath?: string;
  filter: string;
  /** In a narrow window, whether the file list covers the diff. */
  listOverlayOpen?: boolean;
  /** The file at the top of the diff. */
  currentPath?: string;
  /** A file that the diff is to scroll to, once it has loaded. */
  scrollTarget?: { path: string };
  readingPosition?: ReadingPosition;
  selection?: Selection;
  /** When the target of the shortcuts last changed without the user navigating, in ms since the epoch. */
  targetChangedAt?: number;
  /** Explicit collapse state by fingerprint and path. By default, viewed files are collapsed. */
  collapsedFiles: Record<string, boolean | undefined>;
  /** Expanded context by old blob id and path. */
  expandedContexts: Record<string, ExpandedContext>;
  /** Where each draft is displayed, by its id. */
  draftLocations: Record<string, DraftLocation | undefined>;
  /** The comment editor last used in the diff. If `isDockable`, it is docked while its line is not displayed. */
  activeEditor?: { id: string; isDockable: boolean };
  /** The id of a draft whose editor is to take the focus. */
  editorToFocus?: string;
}

export type ChangesStore = StoreApi<ChangesState>;

const stores = new Map<string, ChangesStore>();

function pickPersistedView({ source, panel, historyPath, filter, currentPath, scrollTarget }: ChangesState) {
  return { source, panel, historyPath, filter, path: scrollTarget?.path ?? currentPath };
}

/** Creates the store of `threadId`. Its view is kept in sessionStorage, so that it survives a reload. */
function createChangesStore(threadId: string): ChangesStore {
  const key = `workbench.changes.1.${threadId}`;
  const { path, ...view } = JSON.parse(sessionStorage.getItem(key) ?? "{}") as Partial<
    ReturnType<typeof pickPersistedView>
  >;
  const store = createStore<ChangesState>(() => ({
    panel: "files",
    filter: "",
    collapsedFiles: {},
    expandedContexts: {},
    draftLocations: {},
    scrollTarget: path ? { path } : undefined,
    ...view,
  }));
  store.subscribe((state, previous) => {
    if (!shallow(pickPersistedView(state), pickPersistedView(previous)))
      sessionStorage.setItem(key, JSON.stringify(pickPersistedView(state)));
  });
  return store;
}

/** Returns the selected Thread's store. Stores survive unmounting, so each Thread keeps its view state. */
export function useChangesStore(): ChangesStore {
  const { threadId } = useWorkspace();
  const store = stores.get(threadId) ?? createChangesStore(threadId);
  stores.set(threadId, store);
  return store;
}

export function useChanges<T>(selector: (state: ChangesState) => T): T {
  return useStore(useChangesStore(), selector);
}

export function showSource(store: ChangesStore, source: DiffSource, path?: string): void {
  store.setState({
    source,
    selection: undefined,
    activeEditor: undefined,
    currentPath: undefined,
    readingPosition: undefined,
    scrollTarget: path ? { path } : undefined,
  });
}

export function scrollToFile(store: ChangesStore, { path }: { path: string }): void {
  store.setState({
    currentPath: path,
    scrollTarget: { path },
    selection: undefined,
    targetChangedAt: undefined,
  });
}

/** Focuses `field`, first opening the list overlay if the field is hidden. */
export function focusInPanel(store: ChangesStore, field: HTMLElement | null): void {
  if (!field?.offsetParent) flushSync(() => store.setState({ listOverlayOpen: true }));
  field?.focus();
}
