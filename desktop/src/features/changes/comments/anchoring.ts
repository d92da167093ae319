import type { Comment, DiffLine, FileDiff } from "@/generated/protocol";
import { groupBy } from "@/ui/groupBy";
import { type Block, listBlockLines } from "../model/blocks";
import { getLineNumber, truncateLine } from "../model/lineAnchors";
import type { CommentDraft, DraftLocation } from "./commentDraft";

export type CommentOrDraft = Comment | CommentDraft;

export function getCommentKey({ id }: CommentOrDraft): string {
  return `\0${id}`;
}

/**
 * Returns the line of a saved comment. The server numbers it in the file on disk, so in any other version it falls
 * back to the only line with the same text.
 */
function findCommentLine(file: FileDiff, lines: readonly DiffLine[], comment: Comment): DiffLine | undefined {
  const { side, lineText } = comment;
  if (comment.outdated && side === "new" && !file.newBlob) return undefined;
  const sameTextLines = lines.filter(
    (line) => getLineNumber(side, line) !== null && truncateLine(line.text).trim() === lineText.trim(),
  );
  const movedLine = file.newBlob && sameTextLines.length === 1 ? sameTextLines[0] : undefined;
  return sameTextLines.find((line) => getLineNumber(side, line) === comment.line) ?? movedLine;
}

/**
 * Returns the `blocks` of one file with a block for each of `comments`: after its row, or else after the file's
 * notes. The comment `dockableId` gets a block only on its line.
 */
export function insertCommentBlocks(
  blocks: readonly Block[],
  comments: readonly CommentOrDraft[],
  draftLocations: Record<string, DraftLocation | undefined>,
  dockableId?: string,
): Block[] {
  const { file } = blocks[0]!;
  const lines = listBlockLines(blocks);
  const commentsByLine = groupBy(comments, (comment) => {
    if ("body" in comment) return findCommentLine(file, lines, comment);
    const location = draftLocations[comment.id];
    if (location?.hunks !== file.hunks) return undefined;
    return lines.find((line) => getLineNumber(comment.side, line) === location.line);
  });
  const createBlocks = ({ oldLine }: Block, line?: DiffLine) =>
    (commentsByLine.get(line) ?? [])
      .filter(({ id }) => line ?? id !== dockableId)
      .map((comment): Block => ({
        kind: "comment",
        key: getCommentKey(comment),
        file,
        oldLine,
        comment,
        isOnLine: !!line,
      }));

  return blocks.flatMap((block) => {
    if (block.kind === "notes") return [block, ...createBlocks(block)];
    if (block.kind !== "lines") return block;
    const parts: Block[] = [];
    let start = 0;
    block.rows.forEach(({ left, right }, index) => {
      const commentBlocks = [...new Set([left, right])].flatMap((line) =>
        line ? createBlocks(block, line) : [],
      );
      if (!commentBlocks.length && index < block.rows.length - 1) return;
      const key = start ? `${block.key}+${start}` : block.key;
      parts.push({ ...block, key, rows: block.rows.slice(start, index + 1) }, ...commentBlocks);
      start = index + 1;
    });
    return parts;
  });
}
