import type { ReactNode } from "react";
import { type LinePair, pairLines } from "@/diff/linePairs";
import type { Comment, DiffHunk, DiffLine, FileDiff } from "@/generated/protocol";
import type { CommentDraft } from "../comments/commentDraft";

/** The half-open range [start, end) of line numbers in the old file. */
export type LineRange = [start: number, end: number];

/** Context lines that the user has expanded. Numbered in the old file, so that edits do not shift them. */
export interface ExpandedContext {
  oldLines: readonly string[];
  ranges: readonly LineRange[];
}

export function getContextKey({ path, oldBlob }: FileDiff): string {
  return `${oldBlob} ${path}`;
}

/** The unit of virtualization. Grouping rows into blocks keeps the item count of a long diff small. */
export type Block = { key: string; file: FileDiff; oldLine: number } & (
  | { kind: "header" | "notes" | "image" | "end" }
  | { kind: "gap"; hunk?: DiffHunk; hidden?: LineRange }
  | { kind: "lines"; lines: readonly DiffLine[]; rows: LinePair[]; movedLines?: ReadonlySet<DiffLine> }
  | { kind: "move"; node: ReactNode }
  | { kind: "comment"; comment: Comment | CommentDraft; isOnLine: boolean }
);

export interface LayoutOptions {
  split: boolean;
  collapsed: boolean;
  expandedContext?: ExpandedContext;
}

const ROWS_PER_BLOCK = 8;
const CONTEXT_LINES = 3;
const IMAGE_TYPES: Record<string, string> = {
  avif: "avif",
  bmp: "bmp",
  gif: "gif",
  ico: "x-icon",
  jpeg: "jpeg",
  jpg: "jpeg",
  png: "png",
  webp: "webp",
};

export function getImageMimeType(path: string): string | undefined {
  const suffix = path.toLowerCase().split(".").at(-1) ?? "";
  return Object.hasOwn(IMAGE_TYPES, suffix) ? `image/${IMAGE_TYPES[suffix]}` : undefined;
}

/** Returns the first line number of each side. A hunk header numbers an empty side by the preceding line. */
function getFirstLineNumbers({ oldStart, oldLines, newStart, newLines }: DiffHunk) {
  return { oldFirst: oldLines ? oldStart : oldStart + 1, newFirst: newLines ? newStart : newStart + 1 };
}

/** Applies `hunks` to `oldLines`, and returns the lines of the new file. */
export function applyHunks(oldLines: readonly string[], hunks: FileDiff["hunks"]): string[] {
  const parts: (readonly string[])[] = [];
  let nextIndex = 0;
  for (const hunk of hunks) {
    const start = getFirstLineNumbers(hunk).oldFirst - 1;
    parts.push(oldLines.slice(nextIndex, start));
    parts.push(hunk.lines.filter(({ newLine }) => newLine !== null).map(({ text }) => text));
    nextIndex = start + hunk.oldLines;
  }
  return [...parts, oldLines.slice(nextIndex)].flat();
}

/** Returns false for an added or deleted file, which is rendered at full width. */
function isTwoSided(file: FileDiff): boolean {
  return file.sinceViewed || (!!file.oldMode && !!file.newMode);
}

/** Flattens the diff of `file` into the blocks that the virtualized list renders. */
export function buildBlocks(file: FileDiff, layout: LayoutOptions): Block[] {
  const blocks: Block[] = [];
  const createBlockBase = (name: string, oldLine: number) => ({
    key: `${file.path}\0${name}`,
    file,
    oldLine,
  });

  function addLines(lines: readonly DiffLine[], oldFirst: number, newFirst: number): void {
    const rows = layout.split && isTwoSided(file) ? pairLines(lines) : lines.map((line) => ({ right: line }));
    // The later pages of one long insertion all start at the same old line.
    const name =
      blocks.at(-1)?.oldLine === oldFirst && blocks.at(-1)?.kind === "lines" ? `+${newFirst}` : oldFirst;
    for (let offset = 0; offset < rows.length; offset += ROWS_PER_BLOCK) {
      blocks.push({
        ...createBlockBase(`${name}.${offset}`, oldFirst),
        kind: "lines",
        lines,
        rows: rows.slice(offset, offset + ROWS_PER_BLOCK),
      });
    }
  }

  /** Adds the context before `hunk`, or after the last hunk. `lineDelta` converts old line numbers to new ones. */
  function addGap([start, end]: LineRange, lineDelta: number, hunk?: DiffHunk): void {
    const { oldLines = [], ranges = [] } = layout.expandedContext ?? {};
    const isExpanded = (line: number) => ranges.some(([from, to]) => from <= line && line < to);
    let [top, bottom] = [start, end];
    while (top < end && isExpanded(top)) top++;
    while (bottom > top && isExpanded(bottom - 1)) bottom--;
    const addContext = (from: number, to: number) => {
      const lines = oldLines.slice(from - 1, to - 1).map((text, offset): DiffLine => {
        return { kind: "context", text, oldLine: from + offset, newLine: from + offset + lineDelta };
      });
      addLines(lines, from, from + lineDelta);
    };
    addContext(start, top);
    const hidden: LineRange | undefined = top < bottom && !file.sinceViewed ? [top, bottom] : undefined;
    if (hunk || hidden) blocks.push({ ...createBlockBase(`gap${start}`, top), kind: "gap", hunk, hidden });
    addContext(bottom, end);
  }

  blocks.push({ ...createBlockBase("header", 0), kind: "header" });
  if (!layout.collapsed) {
    blocks.push({ ...createBlockBase("notes", 0), kind: "notes" });
    if (file.binary && getImageMimeType(file.path))
      blocks.push({ ...createBlockBase("image", 0), kind: "image" });
    let [nextOld, nextNew, index] = [1, 1, -1];
    for (const hunk of file.hunks) {
      const { oldFirst, newFirst } = getFirstLineNumbers(hunk);
      if (hunk.index !== index && isTwoSided(file)) addGap([nextOld, oldFirst], nextNew - nextOld, hunk);
      addLines(hunk.lines, oldFirst, newFirst);
      [nextOld, nextNew, index] = [oldFirst + hunk.oldLines, newFirst + hunk.newLines, hunk.index];
    }
    if (hasTrailingLines(file))
      addGap([nextOld, (layout.expandedContext?.oldLines.length ?? Infinity) + 1], nextNew - nextOld);
    blocks.push({ ...createBlockBase("end", Infinity), kind: "end" });
  }
  return blocks;
}

/** Returns whether lines may follow the last hunk. Less than full trailing context means end of file. */
function hasTrailingLines(file: FileDiff): boolean {
  const tail = file.hunks.at(-1)?.lines.slice(-CONTEXT_LINES) ?? [];
  return !file.continues && tail.length === CONTEXT_LINES && tail.every(({ kind }) => kind === "context");
}

export function listBlockLines(blocks: readonly Block[]): DiffLine[] {
  return [...new Set(blocks.flatMap((block) => (block.kind === "lines" ? [block.lines] : [])))].flat();
}
