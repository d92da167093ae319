// Moves the selection, the reading position and the drafts to the next version of a diff. One whose line is not
// found stays with the version that it was made in, so it is found again if that content returns.
import type { DiffLine, FileDiff } from "@/generated/protocol";
import { type DraftLocation, getDraftAnchor } from "../comments/commentDraft";
import { getDrafts } from "../comments/drafts";
import { buildBlocks, getContextKey, listBlockLines } from "./blocks";
import { createAnchor, getLineNumber, getSide, indexText, locateAnchor, type Side } from "./lineAnchors";
import type { ReadingPosition } from "./readingPosition";
import { flattenHunks, type Selection } from "./selection";
import type { ChangesState, ChangesStore } from "./store";

/** A selection with more separate ranges is not followed, as each takes a request. */
const MAX_SELECTION_RANGES = 100;
/** How many lines from the top of the view are tried, in case the first ones were edited. */
const MAX_POSITION_ATTEMPTS = 8;

/** Locates every anchor in `files`. Returns the store update, to be applied in the same tick as `files`. */
export async function followAnchors(
  threadId: string,
  store: ChangesStore,
  files: readonly FileDiff[],
): Promise<Partial<ChangesState>> {
  const state = store.getState();
  const follower = new AnchorFollower(threadId, state, files);
  const [selection, draftLocations, movePosition] = await Promise.all([
    state.selection && follower.followSelection(state.selection),
    follower.followDrafts(),
    state.readingPosition && follower.followPosition(state.readingPosition),
  ]);
  const latest = store.getState();
  // The user has selected or commented in the meantime, in the version that is still displayed.
  if (latest.selection !== state.selection || latest.draftLocations !== state.draftLocations)
    return followAnchors(threadId, store, files);
  const position = latest.readingPosition;
  return { selection, draftLocations, readingPosition: position && (movePosition?.(position) ?? position) };
}

class AnchorFollower {
  constructor(
    private readonly threadId: string,
    private readonly state: ChangesState,
    private readonly files: readonly FileDiff[],
  ) {}

  /** Returns `selection` in the next version if all its lines are there, unchanged and in order. */
  async followSelection(selection: Selection): Promise<Selection> {
    const file = this.#findNextVersion(selection.file);
    if (!file) return selection;
    const [previousLines, nextLines] = [flattenHunks(selection.file.hunks), flattenHunks(file.hunks)];
    const movedLines = new Map<DiffLine, DiffLine>();
    for (const side of ["old", "new"] as const) {
      const ranges = splitIntoRanges(
        previousLines.filter((line) => selection.lines.has(line)),
        side,
      );
      if (ranges.length > MAX_SELECTION_RANGES) return selection;
      const [previousText, nextText] = [indexText(previousLines, side), indexText(nextLines, side)];
      const nextByNumber = new Map(nextLines.map((line) => [getLineNumber(side, line), line]));
      let lastNumber = 0;
      for (const range of ranges) {
        // The longest line is the least likely to be repeated.
        const longest = range.reduce((a, b) => (b.text.trim().length > a.text.trim().length ? b : a));
        const anchor = createAnchor(previousText, getLineNumber(side, longest)!);
        const found = await locateAnchor(this.threadId, anchor, nextText);
        if (!found) return selection;
        for (const line of range) {
          const number = getLineNumber(side, line)! + found - anchor.line;
          const moved = nextByNumber.get(number);
          if (number <= lastNumber || moved?.kind !== line.kind || moved.text !== line.text) return selection;
          movedLines.set(line, moved);
          lastNumber = number;
        }
      }
    }
    if (movedLines.size < selection.lines.size) return selection;
    const lines = new Set(movedLines.values());
    const moveEnd = (line: DiffLine) => movedLines.get(line) ?? [...lines][0]!;
    return { file, lines, anchor: moveEnd(selection.anchor), head: moveEnd(selection.head) };
  }

  async followDrafts(): Promise<Record<string, DraftLocation | undefined>> {
    const entries = getDrafts(this.threadId).map(async (draft) => {
      const location = this.state.draftLocations[draft.id];
      const file = this.files.find(({ path }) => path === draft.path);
      if (!file || file.hunks === location?.hunks) return [draft.id, location] as const;
      const line = await locateAnchor(
        this.threadId,
        getDraftAnchor(draft),
        this.#indexText(file, draft.side),
      );
      return [draft.id, { hunks: file.hunks, line }] as const;
    });
    return Object.fromEntries(await Promise.all(entries));
  }

  /** Returns a function that moves a position near `position`, since the user may scroll in the meantime. */
  async followPosition({ file: previous, line }: ReadingPosition) {
    const file = this.#findNextVersion(previous);
    if (!file || !line) return undefined;
    const [previousText, nextText] = [this.#indexText(previous, line.side), this.#indexText(file, line.side)];
    for (let number = line.number; number < line.number + MAX_POSITION_ATTEMPTS; number++) {
      if (!previousText.get(number)?.trim()) continue;
      const found = await locateAnchor(this.threadId, createAnchor(previousText, number), nextText);
      if (!found) continue;
      return (position: ReadingPosition): ReadingPosition =>
        position.file.hunks === previous.hunks && position.line?.side === line.side
          ? { ...position, file, line: { ...line, number: position.line.number + found - number } }
          : position;
    }
    return undefined;
  }

  /** Returns the diff that replaces `previous`, or undefined if it is unchanged or has left the list. */
  #findNextVersion(previous: FileDiff): FileDiff | undefined {
    return this.files.find(({ path, hunks }) => path === previous.path && hunks !== previous.hunks);
  }

  /** Indexes the displayed lines of `file`, which include its expanded context. */
  #indexText(file: FileDiff, side: Side) {
    const expandedContext = this.state.expandedContexts[getContextKey(file)];
    return indexText(
      listBlockLines(buildBlocks(file, { split: false, collapsed: false, expandedContext })),
      side,
    );
  }
}

/** Groups those of `lines` that are on `side` into runs of consecutive line numbers. */
function splitIntoRanges(lines: readonly DiffLine[], side: Side): DiffLine[][] {
  const ranges: DiffLine[][] = [];
  let nextNumber: number | undefined;
  for (const line of lines.filter((line) => getSide(line) === side)) {
    const number = getLineNumber(side, line)!;
    if (number !== nextNumber) ranges.push([]);
    ranges.at(-1)!.push(line);
    nextNumber = number + 1;
  }
  return ranges;
}
