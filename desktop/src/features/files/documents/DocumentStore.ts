import { createStore } from "zustand/vanilla";
import { DraftStore } from "@/drafts/DraftStore";
import { hasErrorCode, invalidateQueries } from "@/rpc";
import { CoalescingQueue } from "@/rpc/CoalescingQueue";
import type { WorkspaceRef } from "../workspaceRef";
import { getMovedPath, isWithin } from "../paths";
import { WorkspaceStorage } from "../storage";
import { type Document, type Draft, getDisplayedText, hasDiskConflict, UTF8 } from "./document";
import { toFileContent } from "./lines";
import { findPreviousPath, readDiskState, writeFile } from "./diskState";
import { mergeDrafts } from "./mergeDrafts";
import { type OpenTarget, toEditorTarget } from "./position";

interface DocumentsState {
  all: Document[];
  activeId?: number;
  /** A pending cursor position, which the editor consumes. */
  target?: OpenTarget;
}

interface StoredLayout {
  open: { path: string; encoding: string }[];
  active?: string;
}

const LINES_ABOVE_TARGET = 200;
const LARGE_FILE_THROTTLE_MS = 1000;
/** Spaces out the writes of a large draft: 40 ms for 100 KB of text, 2 s for 5 MB. */
const DRAFT_CHARS_PER_DELAY_MS = 2500;
let nextId = 0;

function createDocument(path: string, encoding = UTF8): Document {
  return { id: nextId++, path, encoding, firstLine: 1, disk: { kind: "loading" } };
}

/** The open files of one workspace. Their unsaved text is mirrored in a `DraftStore`, by path. */
export class DocumentStore {
  readonly store = createStore<DocumentsState>(() => ({ all: [] }));
  readonly #readQueue = new CoalescingQueue((id: number) => this.#read(id));
  // Throttled, because a growing log file would otherwise be reread continuously.
  readonly #throttledReadQueue = new CoalescingQueue(async (id: number) => {
    await this.#readQueue.run(id);
    await new Promise((resolve) => setTimeout(resolve, LARGE_FILE_THROTTLE_MS));
  });
  readonly #drafts: DraftStore<Draft>;
  readonly #layoutStorage: WorkspaceStorage<StoredLayout>;
  #isPersisting = false;
  #lastSave = Promise.resolve<string | undefined>(undefined);

  constructor(private readonly workspaceRef: WorkspaceRef) {
    this.#drafts = new DraftStore(workspaceRef.directory, mergeDrafts);
    this.#layoutStorage = new WorkspaceStorage("open", workspaceRef.directory);
    const layout = this.#layoutStorage.get();
    const all = layout?.open.map(({ path, encoding }) => createDocument(path, encoding)) ?? [];
    this.store.setState({ all, activeId: (all.find(({ path }) => path === layout?.active) ?? all[0])?.id });
    this.store.subscribe((current, previousState) => this.#persistState(current, previousState));
    this.#drafts.values.subscribe((drafts, previousDrafts) => {
      if (this.#isPersisting) return;
      for (const path of new Set([...drafts.keys(), ...previousDrafts.keys()]))
        if (drafts.get(path) !== previousDrafts.get(path)) this.#receiveDraft(path, drafts.get(path));
    });
  }

  get all(): Document[] {
    return this.store.getState().all;
  }

  get(id: number | undefined): Document | undefined {
    return this.all.find((document) => document.id === id);
  }

  async open(target: OpenTarget, encoding?: string): Promise<void> {
    const existing = this.all.find(({ path }) => path === target.path);
    const document = existing ?? createDocument(target.path, encoding);
    const { id, disk } = document;
    this.store.setState({
      all: existing ? this.all : [...this.all, document],
      activeId: id,
      target: undefined,
    });
    const { line } = target;
    if (line && !(disk.kind === "part" && line >= disk.firstLine && line <= disk.lastLine))
      this.update(id, { firstLine: Math.max(line - LINES_ABOVE_TARGET, 1) });
    await this.#readQueue.run(id);
    const active = this.get(this.store.getState().activeId);
    if (active?.id === id) this.store.setState({ target: toEditorTarget(target, active) });
  }

  close(id: number): void {
    const { all, activeId } = this.store.getState();
    const index = all.findIndex((document) => document.id === id);
    const adjacentDocument = all[index + 1] ?? all[index - 1];
    this.store.setState({
      all: all.filter((document) => document.id !== id),
      activeId: activeId === id ? adjacentDocument?.id : activeId,
    });
  }

  update(id: number, change: Partial<Document>): void {
    this.store.setState({
      all: this.all.map((document) =>
        document.id === id ? normalizeDocument({ ...document, ...change }) : document,
      ),
    });
  }

  edit(id: number, text: string): void {
    const document = this.get(id);
    const base =
      document?.draft?.base ?? (document?.disk.kind === "whole" ? document.disk.version : undefined);
    if (base) this.update(id, { draft: { text, base } });
  }

  /** Rereads the open files at or under `paths`. */
  refresh(paths = [""]): void {
    for (const { id, path, disk } of this.all)
      if (paths.some((changed) => isWithin(path, changed)))
        void (disk.kind === "part" ? this.#throttledReadQueue : this.#readQueue).run(id);
  }

  /** Rereads document `id` with another `encoding` or `firstLine`. */
  reread(id: number, change: Partial<Pick<Document, "encoding" | "firstLine">>): Promise<void> {
    this.update(id, { ...change, disk: { kind: "loading" } });
    return this.#readQueue.run(id);
  }

  applyMove(from: string, to: string): void {
    const movedPaths = new Set(
      this.all.filter(({ path }) => isWithin(path, from)).map(({ path }) => getMovedPath(path, from, to)),
    );
    // A document may still be open at the destination path. If it has unsaved text, it keeps that path.
    for (const { id, path, draft } of this.all)
      if (movedPaths.has(path)) {
        if (draft) movedPaths.delete(path);
        else this.close(id);
      }
    for (const { id, path, previousPaths = [] } of this.all)
      if (movedPaths.has(getMovedPath(path, from, to)))
        this.update(id, {
          path: getMovedPath(path, from, to),
          previousPaths: [...new Set([path, ...previousPaths])],
        });
    this.refresh([from, to]);
  }

  /**
   * Saves the draft if the disk still has its base version, or `overwriteVersion`. A file that is shown as missing
   * is created. Resolves with the undo id.
   */
  save(id: number, overwriteVersion?: { sha256: string | null }): Promise<string | undefined> {
    return (this.#lastSave = this.#lastSave.then(() => this.#save(id, overwriteVersion)));
  }

  async #save(id: number, overwriteVersion?: { sha256: string | null }): Promise<string | undefined> {
    const document = this.get(id);
    if (!document?.draft) return undefined;
    const { text, base } = document.draft;
    this.update(id, { saving: true, failure: undefined });
    try {
      const { disk, undoId } = await writeFile(toFileContent(text, base.content), {
        threadId: this.workspaceRef.threadId,
        path: document.path,
        encoding: base.encoding,
        expectedSha256: document.disk.kind === "missing" ? null : (overwriteVersion ?? base).sha256,
      });
      // The text may have been edited while the request was in flight.
      const current = this.get(id);
      const currentText = current && getDisplayedText(current);
      this.update(id, { disk, saving: false, draft: { text: currentText ?? text, base: disk.version } });
      void invalidateQueries("undo/list");
      return undoId;
    } catch (error) {
      const hasConflict = hasErrorCode(error, "FILE_CHANGED");
      if (hasConflict) await this.#readQueue.run(id);
      const comparing = hasConflict && this.get(id)?.disk.kind === "whole";
      const failure = hasConflict ? "The file on disk is not the one that you edited." : error;
      this.update(id, {
        saving: false,
        comparing,
        failure: comparing ? undefined : failure,
      });
      return undefined;
    }
  }

  async #read(id: number): Promise<void> {
    const { threadId } = this.workspaceRef;
    const requested = this.get(id);
    const state = requested && (await readDiskState(threadId, requested));
    const restoredPath = state?.disk.kind === "missing" && (await findPreviousPath(threadId, requested!));
    const current = this.get(id);
    if (!state || !current || current.path !== requested.path || current.encoding !== requested.encoding)
      return;
    if (restoredPath) this.applyMove(current.path, restoredPath);
    if (this.get(id)?.path === current.path) this.update(id, state);
  }

  /** Shows a draft that came from the server. It is not compared with `disk`, which may be out of date. */
  #receiveDraft(path: string, draft: Draft | undefined): void {
    const existing = this.all.find((document) => document.path === path);
    if (!existing && !draft) return;
    const document = existing ?? createDocument(path);
    const updated = draft
      ? { ...document, draft, encoding: draft.base.encoding }
      : normalizeDocument({ ...document, draft });
    this.store.setState(({ all, activeId }) => ({
      all: existing ? all.map((other) => (other === existing ? updated : other)) : [...all, updated],
      activeId: activeId ?? document.id,
    }));
    void this.#readQueue.run(document.id);
  }

  #persistState({ all, activeId }: DocumentsState, previousState: DocumentsState): void {
    const drafts = new Map(all.map(({ path, draft }) => [path, draft]));
    const previousDrafts = new Map(previousState.all.map(({ path, draft }) => [path, draft]));
    this.#isPersisting = true;
    for (const path of new Set([...drafts.keys(), ...previousDrafts.keys()])) {
      const [draft, previousDraft] = [drafts.get(path), previousDrafts.get(path)];
      const charCount = (draft ?? previousDraft)?.text.length ?? 0;
      if (draft !== previousDraft) this.#drafts.set(path, draft, charCount / DRAFT_CHARS_PER_DELAY_MS);
    }
    this.#isPersisting = false;
    const open = all.map(({ path, encoding }) => ({ path, encoding }));
    this.#layoutStorage.set({ open, active: this.get(activeId)?.path });
  }
}

/** Clears the draft if it equals the text on disk, and with it the comparison and the save error. */
function normalizeDocument(document: Document): Document {
  const { draft, disk } = document;
  const isSaved = !draft || (disk.kind === "whole" && disk.text === draft.text);
  if (isSaved) return { ...document, draft: undefined, comparing: false, failure: undefined };
  return { ...document, comparing: document.comparing && disk.kind === "whole" && hasDiskConflict(document) };
}
