import { createStore } from "zustand/vanilla";
import type { FileEntry, GitStatusEntry } from "@/generated/protocol";
import { getErrorMessage, hasErrorCode, rpc } from "@/rpc";
import type { WorkspaceRef } from "../workspaceRef";
import { getAncestors, getMovedPath, isWithin } from "../paths";
import { CoalescingQueue } from "@/rpc/CoalescingQueue";
import { WorkspaceStorage } from "../storage";

interface DirectoryListing {
  entries: FileEntry[];
  hasMore: boolean;
  failure?: string;
}

export interface TreeState {
  listings: ReadonlyMap<string, DirectoryListing>;
  expanded: ReadonlySet<string>;
  /** The git status of each changed file, by path. */
  changes: ReadonlyMap<string, GitStatusEntry["kind"]>;
  selected?: string;
}

const ENTRY_PAGE_SIZE = 3000;
const MAX_STATUS_ENTRIES = 5000;
const MAX_STATUS_PATHS = 32;

/** The file tree of one workspace. Only visible directories are read. */
export class DirectoryStore {
  readonly store = createStore<TreeState>(() => ({
    listings: new Map(),
    expanded: new Set(),
    changes: new Map(),
  }));
  readonly #listingQueue = new CoalescingQueue((directory: string) => this.#readListing(directory));
  readonly #statusQueue = new CoalescingQueue<void>(() => this.#readStatus());
  readonly #entryLimits = new Map<string, number>();
  readonly #expandedStorage: WorkspaceStorage<string[]>;
  #staleStatusPaths = new Set<string>();

  constructor(private readonly workspaceRef: WorkspaceRef) {
    this.#expandedStorage = new WorkspaceStorage("expanded", workspaceRef.directory);
    this.store.setState({ expanded: new Set(this.#expandedStorage.get()) });
  }

  toggle(directory: string): void {
    const { expanded } = this.store.getState();
    this.setExpanded(
      expanded.has(directory)
        ? [...expanded].filter((other) => other !== directory)
        : [...expanded, directory],
    );
  }

  /** Expands `directories` and collapses all others. */
  setExpanded(directories: string[]): void {
    const previouslyVisible = new Set(this.#getVisibleDirectories());
    this.store.setState({ expanded: new Set(directories) });
    this.#expandedStorage.set(directories);
    for (const directory of this.#getVisibleDirectories())
      if (!previouslyVisible.has(directory)) void this.#listingQueue.run(directory);
  }

  reveal(path: string): void {
    this.setExpanded([...this.store.getState().expanded, ...getAncestors(path)]);
    this.store.setState({ selected: path });
  }

  applyMove(from: string, to: string): void {
    this.setExpanded(
      [...this.store.getState().expanded].map((directory) => getMovedPath(directory, from, to)),
    );
    this.reveal(to);
  }

  showMore(directory: string): void {
    this.#entryLimits.set(directory, (this.#entryLimits.get(directory) ?? ENTRY_PAGE_SIZE) + ENTRY_PAGE_SIZE);
    void this.#listingQueue.run(directory);
  }

  /** Rereads what changes to `paths` affect. `git` means that the status of any file may have changed. */
  refresh(paths = [""], git = false): void {
    // A change affects the parent's listing, and the parent's revision in the grandparent's listing.
    const affectedAncestors = new Set(paths.flatMap((path) => [...getAncestors(path), ""].slice(0, 2)));
    for (const directory of this.#getVisibleDirectories())
      if (affectedAncestors.has(directory) || paths.some((path) => isWithin(directory, path)))
        void this.#listingQueue.run(directory);
    for (const path of git ? [""] : paths) this.#staleStatusPaths.add(path);
    void this.#statusQueue.run();
  }

  #getVisibleDirectories(): string[] {
    const { expanded } = this.store.getState();
    return [
      "",
      ...[...expanded].filter((directory) => getAncestors(directory).every((parent) => expanded.has(parent))),
    ];
  }

  async #readListing(path: string): Promise<void> {
    const listing: DirectoryListing = { entries: [], hasMore: false };
    try {
      for await (const page of rpc.iterPages("file/list", {
        threadId: this.workspaceRef.threadId,
        path,
        depth: 1,
      })) {
        listing.entries.push(...page.entries);
        listing.hasMore = page.truncated;
        if (listing.entries.length >= (this.#entryLimits.get(path) ?? ENTRY_PAGE_SIZE)) break;
      }
    } catch (error) {
      if (hasErrorCode(error, "DISCONNECTED")) return;
      listing.failure = getErrorMessage(error);
    }
    this.store.setState(({ listings }) => ({ listings: new Map(listings).set(path, listing) }));
  }

  async #readStatus(): Promise<void> {
    const stale = [...this.#staleStatusPaths];
    this.#staleStatusPaths.clear();
    const paths = stale.includes("") || stale.length > MAX_STATUS_PATHS ? undefined : stale;
    const params = { threadId: this.workspaceRef.threadId, paths, limit: MAX_STATUS_ENTRIES };
    // The status is optional: outside a repository, the request fails and the tree shows none.
    const entries = await rpc.call("git/status", params).then(
      ({ status }) => status.entries,
      () => [],
    );
    const retained = [...this.store.getState().changes].filter(([path]) =>
      paths?.every((candidate) => !isWithin(path, candidate)),
    );
    this.store.setState({
      changes: new Map([...retained, ...entries.map(({ path, kind }) => [path, kind] as const)]),
    });
  }
}
