import type { LinePair } from "@/diff/linePairs";
import type { DiffLine, FileDiff } from "@/generated/protocol";
import type { Block } from "./blocks";
import { getLineNumber, getSide, type Side } from "./lineAnchors";
import { comparePaths } from "./liveList";

/** The row or block at the top of the diff. */
export interface ReadingPosition extends Pick<Block, "key" | "oldLine"> {
  /** The version of the diff that `line` is numbered in. */
  file: FileDiff;
  /** Undefined if the block has no lines. */
  line?: { side: Side; number: number };
  /** The distance in pixels from the top of the viewport down to the row or block. */
  offset: number;
}

export function createPosition(block: Block, rowIndex: number, offset: number): ReadingPosition {
  const { file, key, oldLine } = block;
  const row = block.kind === "lines" ? block.rows[rowIndex] : undefined;
  const line = row?.right ?? row?.left;
  const number = line && getLineNumber(getSide(line), line);
  return { file, key, oldLine, offset, line: number ? { side: getSide(line), number } : undefined };
}

/**
 * Finds `position` in `blocks`: its line or the next displayed one, else its block, else the nearest preceding block
 * of its file, else the next file.
 */
export function findPosition(position: ReadingPosition, blocks: readonly Block[]) {
  const { file, key, oldLine, line, offset } = position;
  const isAtOrPastLine = (cell?: DiffLine) =>
    !!cell && !!line && (getLineNumber(line.side, cell) ?? 0) >= line.number;
  const isMatch = ({ left, right }: LinePair) => isAtOrPastLine(right) || isAtOrPastLine(left);
  for (let index = 0; line && index < blocks.length; index++) {
    const block = blocks[index]!;
    const rowIndex =
      block.kind === "lines" && block.file.path === file.path ? block.rows.findIndex(isMatch) : -1;
    if (rowIndex >= 0) return { index, rowIndex, offset };
  }
  let index = line ? -1 : blocks.findIndex((block) => block.key === key);
  if (index >= 0) return { index, rowIndex: 0, offset };
  index = blocks.findLastIndex((block) => block.file.path === file.path && block.oldLine <= oldLine);
  if (index < 0) index = blocks.findIndex((block) => comparePaths(file.path, block.file.path) < 0);
  return index < 0 ? undefined : { index, rowIndex: 0, offset: 0 };
}
