import { createStore } from "zustand/vanilla";
import { getErrorMessage, hasErrorCode, rpc } from "@/rpc";
import { CoalescingQueue } from "@/rpc/CoalescingQueue";
import { showToast } from "@/ui/toasts";
import { addToJournal, type LocalDraft, removeFromJournal, uploadLocalDrafts } from "./localDrafts";
import { type DraftWrite, readDraft, writeDraft } from "./requests";

interface PendingWrite {
  writerId: string;
  timer?: ReturnType<typeof setTimeout>;
  /** The local drafts that were merged into the value, to be removed once it is stored. */
  sources: LocalDraft[];
  hasWarned?: boolean;
}

let refusedLocalDrafts: Promise<LocalDraft[]> | undefined;

/**
 * The drafts of one scope, replicated between every window and the server's store.
 *
 * A change applies at once, and is written in the background with a revision check. If another window wrote first,
 * the two values are merged. A write that the server has not confirmed is journaled in localStorage.
 */
export class DraftStore<T> {
  readonly values = createStore<ReadonlyMap<string, T>>(() => new Map());
  readonly #revisions = new Map<string, string | null>();
  readonly #pendingWrites = new Map<string, PendingWrite>();
  readonly #syncQueue = new CoalescingQueue((key: string) => this.#syncDraft(key));

  /** `merge` must keep the text of both values. */
  constructor(
    private readonly scope: string,
    private readonly merge: (ours: T, theirs: T) => T,
  ) {
    const refresh = () => void this.refresh();
    rpc.on("draft.changed", ({ scope, key }) => scope === this.scope && void this.#syncQueue.run(key));
    rpc.connection.subscribe(({ status }) => status === "ready" && refresh());
    // A window of another server process sends no notification.
    addEventListener("focus", refresh);
    addEventListener("blur", () => void this.#syncDrafts([...this.#pendingWrites.keys()]));
    addEventListener("pagehide", () => this.#flushWrites());
    addEventListener("beforeunload", (event) => {
      // The journal is per origin, and a server that has stopped may restart on another port.
      const isStranded = this.#pendingWrites.size > 0 && rpc.connection.getState().status !== "ready";
      if (!this.#flushWrites() || isStranded) event.preventDefault();
    });
    refresh();
  }

  get(key: string): T | undefined {
    return this.values.getState().get(key);
  }

  /** Sets the draft `key`, or deletes it if `value` is undefined. The write starts within `delayMs`. */
  set(key: string, value: T | undefined, delayMs = 0): void {
    if (value === this.get(key)) return;
    this.#getPendingWrite(key).timer ??= setTimeout(() => void this.#syncQueue.run(key), delayMs);
    this.#applyValue(key, value);
  }

  /** Reads what other windows have changed, and retries the pending writes. */
  async refresh(): Promise<void> {
    if (rpc.connection.getState().status !== "ready") return;
    const localDrafts = await (refusedLocalDrafts ??= uploadLocalDrafts());
    const revisions = new Map<string, string>();
    try {
      for await (const { drafts } of rpc.iterPages("draft/list", { scope: this.scope }))
        for (const { key, revision } of drafts) revisions.set(key, revision);
    } catch {
      // The next refresh retries, and until then the revision check protects the stored drafts.
      return;
    }
    const staleKeys = [...revisions.keys(), ...this.values.getState().keys()].filter(
      (key) => revisions.get(key) !== this.#revisions.get(key),
    );
    await this.#syncDrafts([...staleKeys, ...this.#pendingWrites.keys()]);
    const adoptedDrafts = localDrafts.filter(({ write }) => write.scope === this.scope);
    for (const draft of adoptedDrafts) {
      const { key, value } = draft.write;
      localDrafts.splice(localDrafts.indexOf(draft), 1);
      this.#getPendingWrite(key).sources.push(draft);
      this.#mergeValue(key, value as T | undefined);
    }
    await this.#syncDrafts(adoptedDrafts.map(({ write }) => write.key));
  }

  #syncDrafts(keys: string[]): Promise<unknown> {
    return Promise.all(keys.map((key) => this.#syncQueue.run(key)));
  }

  async #syncDraft(key: string): Promise<void> {
    const pending = this.#pendingWrites.get(key);
    try {
      await (pending ? this.#pushDraft(key, pending) : this.#pullDraft(key));
    } catch (error) {
      if (!pending) return;
      const isJournaled = addToJournal(this.#describeWrite(key, pending));
      if (pending.hasWarned || (isJournaled && hasErrorCode(error, "DISCONNECTED"))) return;
      pending.hasWarned = true;
      const location = isJournaled ? "this browser" : "this page, so do not close or reload it";
      showToast(`Your unsaved text is only in ${location}. ${getErrorMessage(error)}`, { tone: "warning" });
    }
  }

  async #pushDraft(key: string, pending: PendingWrite): Promise<void> {
    clearTimeout(pending.timer);
    pending.timer = undefined;
    const write = this.#describeWrite(key, pending);
    try {
      this.#revisions.set(key, await writeDraft(write));
    } catch (error) {
      if (!hasErrorCode(error, "CONFLICT")) throw error;
      const { revision, value } = await readDraft<T>(this.scope, key);
      this.#revisions.set(key, revision);
      this.#mergeValue(key, value);
      return this.#pushDraft(key, pending);
    }
    removeFromJournal(pending.writerId);
    if (this.get(key) !== write.value) return;
    clearTimeout(pending.timer);
    this.#pendingWrites.delete(key);
    for (const source of pending.sources) source.remove();
  }

  async #pullDraft(key: string): Promise<void> {
    const { revision, value } = await readDraft<T>(this.scope, key);
    // An edit made meanwhile keeps its older revision, so its write conflicts and is merged.
    if (this.#pendingWrites.has(key) || revision === this.#revisions.get(key)) return;
    this.#revisions.set(key, revision);
    this.#applyValue(key, value);
  }

  /** Starts and journals every pending write. Returns false if the journal has no room for one. */
  #flushWrites(): boolean {
    void this.#syncDrafts([...this.#pendingWrites.keys()]);
    return [...this.#pendingWrites]
      .map(([key, pending]) => addToJournal(this.#describeWrite(key, pending)))
      .every(Boolean);
  }

  #getPendingWrite(key: string): PendingWrite {
    const pending = this.#pendingWrites.get(key) ?? { writerId: crypto.randomUUID(), sources: [] };
    this.#pendingWrites.set(key, pending);
    return pending;
  }

  #describeWrite(key: string, { writerId }: PendingWrite): DraftWrite {
    const expectedRevision = this.#revisions.get(key) ?? null;
    return { scope: this.scope, key, value: this.get(key), expectedRevision, writerId };
  }

  /** Merges `theirs` into the draft `key`. Text always wins over a deletion. */
  #mergeValue(key: string, theirs: T | undefined): void {
    const ours = this.get(key);
    if (theirs !== undefined) this.#applyValue(key, ours === undefined ? theirs : this.merge(ours, theirs));
  }

  #applyValue(key: string, value: T | undefined): void {
    const values = new Map(this.values.getState());
    if (value === undefined) values.delete(key);
    else values.set(key, value);
    this.values.setState(values, true);
  }
}
