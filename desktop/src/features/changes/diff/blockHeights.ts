import { MAX_RENDERED_LINE_LENGTH } from "@/diff/LineText";
import type { Block } from "../model/blocks";

// These mirror diffList.css. Blocks are measured after rendering, so estimates only keep the scrollbar stable.
export const LINE_HEIGHT = 20;
export const BLOCK_HEIGHTS = { header: 38, notes: 37, image: 300, gap: 28, move: 28, comment: 90, end: 12 };

const CHARACTER_WIDTH = 7.2;
const GUTTER_WIDTHS = { unified: 118, split: 74 };

/** Estimates the height of `block`, including wrapped lines. An underestimate would render too many blocks. */
export function estimateBlockHeight(block: Block, viewWidth: number): number {
  if (block.kind !== "lines") return BLOCK_HEIGHTS[block.kind];
  const isSplit = "left" in (block.rows[0] ?? {});
  const width = isSplit ? viewWidth / 2 - GUTTER_WIDTHS.split : viewWidth - GUTTER_WIDTHS.unified;
  const columns = width > 0 ? Math.max(width / CHARACTER_WIDTH, 10) : Infinity;
  let lineCount = 0;
  for (const { left, right } of block.rows) {
    const length = Math.min(
      Math.max(left?.text.length ?? 0, right?.text.length ?? 0),
      MAX_RENDERED_LINE_LENGTH,
    );
    lineCount += Math.ceil(length / columns) || 1;
  }
  return lineCount * LINE_HEIGHT;
}
