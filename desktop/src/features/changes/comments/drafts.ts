// Unsaved comments. They are kept in the server's store, so they survive a reload and a server restart.
import { shallow } from "zustand/shallow";
import { getDraft, setDraft, useDraft } from "@/drafts";
import type { DiffLine, FileDiff } from "@/generated/protocol";
import { readSideText } from "../model/contents";
import { createAnchor, getLineNumber, getSide, indexText, type TextByNumber } from "../model/lineAnchors";
import type { ReviewState } from "../model/review";
import { flattenHunks } from "../model/selection";
import type { CommentDraft } from "./commentDraft";

const NO_DRAFTS: CommentDraft[] = [];
const DRAFTS_KEY = "comment.drafts";

export function useDrafts(threadId: string): CommentDraft[] {
  return useDraft<CommentDraft[]>(threadId, DRAFTS_KEY)[0] ?? NO_DRAFTS;
}

/** Returns the unsaved text of draft or comment `id`. Stored separately, so typing does not recompute the layout. */
export function useUnsavedText(threadId: string, id: string) {
  return useDraft(threadId, `comment.text.${id}`);
}

export function getDrafts(threadId: string): CommentDraft[] {
  return getDraft<CommentDraft[]>(threadId, DRAFTS_KEY) ?? NO_DRAFTS;
}

function setDrafts(threadId: string, drafts: CommentDraft[]): void {
  setDraft(threadId, DRAFTS_KEY, drafts.length ? drafts : undefined);
}

/** Opens the editor of a new or existing draft on `line`, which is one of `lines`. */
export function startComment(
  { threadId, store }: ReviewState,
  file: FileDiff,
  line: DiffLine,
  lines: readonly DiffLine[] = [line],
): void {
  const side = getSide(line);
  const location = { hunks: file.hunks, line: getLineNumber(side, line)! };
  const { draftLocations } = store.getState();
  const existingId = getDrafts(threadId).find(
    (draft) => draft.side === side && shallow(draftLocations[draft.id], location),
  )?.id;
  const id = existingId ?? crypto.randomUUID();
  store.setState({
    selection: undefined,
    activeEditor: { id, isDockable: true },
    editorToFocus: id,
    draftLocations: { ...draftLocations, [id]: location },
  });
  if (existingId) return;

  function createDraft(textByNumber: TextByNumber, isWholeFile: boolean): CommentDraft {
    const { text, above, below, unique } = createAnchor(textByNumber, location.line);
    const context = { above, below, unique: isWholeFile && unique };
    return { id, path: file.path, side, line: location.line, lineText: text, context };
  }
  const displayedText = indexText([...flattenHunks(file.hunks), ...lines], side);
  setDrafts(threadId, [...getDrafts(threadId), createDraft(displayedText, false)]);
  // Only the whole file shows whether the line is unique. If it cannot be read, the line counts as repeated.
  readSideText(threadId, file, side).then(
    (wholeText) =>
      wholeText.get(location.line) === line.text &&
      setDrafts(
        threadId,
        getDrafts(threadId).map((draft) => (draft.id === id ? createDraft(wholeText, true) : draft)),
      ),
    () => undefined,
  );
}

export function closeDraft(threadId: string, id: string): void {
  setDrafts(
    threadId,
    getDrafts(threadId).filter((draft) => draft.id !== id),
  );
}
