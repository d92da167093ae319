import { createStore } from "zustand/vanilla";
import { hasErrorCode } from "@/rpc/errors";

export interface PathEntry {
  path: string;
  originalPath: string | null;
}

interface Page<T, H> {
  items: T[];
  metadata: H;
  nextCursor: string | null;
}

export interface ListSource<T, H> {
  read(request: { paths?: string[]; cursor?: string }, signal: AbortSignal): Promise<Page<T, H>>;
  /** Returns `updated` with structural sharing from `previous`, so that unchanged parts do not re-render. */
  reconcile(previous: T, updated: T): T;
  /** Merges the parts of an entry that spans pages. */
  join?(first: T, rest: T): T;
  /** Runs before `items` are published. The function that it returns is called in the same tick as that. */
  prepare?(items: readonly T[]): Promise<() => void>;
  /** The number of pages that are read before `loadMore` is needed. */
  initialPageLimit: number;
}

export interface ListState<T, H> {
  items: readonly T[];
  metadata?: H;
  loading: boolean;
  /** True if the server has more entries than were loaded. */
  hasMore: boolean;
  error?: unknown;
}

/** Compares paths by code point, which equals the server's UTF-8 byte order. */
export function comparePaths(a: string, b: string): number {
  let index = 0;
  while (index < a.length && a[index] === b[index]) index++;
  return (a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1);
}

/** Returns whether `paths` contains `path` or one of its ancestor directories. */
export function containsPathOrAncestor(paths: ReadonlySet<string>, path: string | null): boolean {
  for (let end = path?.length ?? 0; path && end > 0; end = path.lastIndexOf("/", end - 1)) {
    if (paths.has(path.slice(0, end))) return true;
  }
  return false;
}

const MAX_STALE_PATHS = 1000;
const MAX_RESTARTS = 3;

/** A paginated list, sorted by path, that is updated incrementally by refetching only the changed paths. */
export class LiveList<T extends PathEntry, H> {
  readonly state = createStore<ListState<T, H>>(() => ({ items: [], loading: true, hasMore: false }));
  #source: ListSource<T, H>;
  #pageLimit: number;
  #controller = new AbortController();
  #stalePaths: Set<string> | "all" = new Set();
  #refreshTask: Promise<void> | undefined;

  constructor(source: ListSource<T, H>) {
    this.#source = source;
    this.#pageLimit = source.initialPageLimit;
  }

  /** Refetches `paths`, or everything by default. Calls made during a read are coalesced into the next read. */
  refresh(paths?: readonly string[]): Promise<void> {
    const stale = this.#stalePaths;
    if (
      !paths ||
      stale === "all" ||
      stale.size + paths.length > MAX_STALE_PATHS ||
      this.state.getState().error
    ) {
      this.#stalePaths = "all";
    } else {
      for (const path of paths) stale.add(path);
    }
    return (this.#refreshTask ??= this.#drainStalePaths());
  }

  loadMore(): Promise<void> {
    this.#pageLimit *= 2;
    this.state.setState({ loading: true });
    return this.refresh();
  }

  stop(): void {
    this.#controller.abort();
  }

  async #drainStalePaths(): Promise<void> {
    // Yields once, so that all calls in this tick are coalesced.
    await Promise.resolve();
    for (let restarts = 0; this.#stalePaths === "all" || this.#stalePaths.size;) {
      const stale = this.#stalePaths;
      this.#stalePaths = new Set();
      try {
        await (stale === "all" ? this.#readAll() : this.#readPaths(stale));
      } catch (error) {
        if (hasErrorCode(error, "FILE_CHANGED") && restarts++ < MAX_RESTARTS) this.#stalePaths = "all";
        // A new connection refreshes everything.
        else if (!hasErrorCode(error, "CANCELLED", "DISCONNECTED"))
          this.state.setState({ error, loading: false });
      }
    }
    this.#refreshTask = undefined;
  }

  async #readAll(): Promise<void> {
    const isInitialLoad = !this.state.getState().items.length;
    for await (const { items, metadata, done, hasMore } of this.#readPages()) {
      // A displayed list is replaced only after the last page, so that it does not shrink while loading.
      if (isInitialLoad || done)
        await this.#publishItems(items, { metadata, hasMore: done && hasMore, loading: !done });
    }
  }

  async #readPaths(paths: Set<string>): Promise<void> {
    const { items: currentItems, hasMore: isTruncated } = this.state.getState();
    // Both paths of a rename must be read together, or git reports a deletion and an addition.
    for (const { path, originalPath } of currentItems) {
      if (
        originalPath &&
        (containsPathOrAncestor(paths, path) || containsPathOrAncestor(paths, originalPath))
      )
        paths.add(path).add(originalPath);
    }
    const last = currentItems.at(-1)?.path ?? "";
    for await (const { items, metadata, done, hasMore } of this.#readPages([...paths])) {
      if (!done) continue;
      if (hasMore) return this.#readAll();
      const updatedItems = items.filter(({ path }) => !isTruncated || comparePaths(path, last) <= 0);
      for (const { path } of updatedItems) paths.add(path);
      const retained = currentItems.filter(({ path }) => !containsPathOrAncestor(paths, path));
      await this.#publishItems(
        [...retained, ...updatedItems].sort((a, b) => comparePaths(a.path, b.path)),
        { metadata },
      );
    }
  }

  async *#readPages(paths?: string[]) {
    const items: T[] = [];
    let cursor: string | undefined;
    for (let pageCount = 1, done = false; !done; pageCount++) {
      const page = await this.#source.read({ paths, cursor }, this.#controller.signal);
      for (const item of page.items) {
        const last = items.at(-1);
        if (last?.path === item.path && this.#source.join)
          items[items.length - 1] = this.#source.join(last, item);
        else items.push(item);
      }
      cursor = page.nextCursor ?? undefined;
      done = !cursor || pageCount >= this.#pageLimit;
      yield { items, metadata: page.metadata, done, hasMore: !!cursor };
    }
  }

  async #publishItems(updatedItems: T[], rest: Partial<ListState<T, H>>): Promise<void> {
    const currentItems = this.state.getState().items;
    const byPath = new Map(currentItems.map((item) => [item.path, item]));
    const items = updatedItems.map((item) => {
      const previous = byPath.get(item.path);
      return previous ? this.#source.reconcile(previous, item) : item;
    });
    const unchanged =
      items.length === currentItems.length && items.every((item, index) => item === currentItems[index]);
    const applyPrepared = await this.#source.prepare?.(items);
    if (this.#controller.signal.aborted) return;
    applyPrepared?.();
    this.state.setState({ ...rest, items: unchanged ? currentItems : items, error: undefined });
  }
}
