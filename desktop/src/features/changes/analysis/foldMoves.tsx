import type { ReactNode } from "react";
import { type LinePair, pairMovedLines } from "@/diff/linePairs";
import type { DiffLine, Finding, MovedBlock } from "@/generated/protocol";
import type { Block } from "../model/blocks";
import { getLineNumber, type Side } from "../model/lineAnchors";
import { HiddenLines, MoveBanner, type MoveEndView, ReplacedLines } from "./MoveRows";

type LinesBlock = Extract<Block, { kind: "lines" }>;

/** Returns a key that survives edits which shift the new end of `move`. */
export function getMoveKey({ old }: MovedBlock): string {
  return `${old.firstLine} ${old.path}`;
}

export function containsLine({ move, side }: MoveEndView, line: DiffLine): boolean {
  const number = getLineNumber(side, line) ?? 0;
  return move[side].firstLine <= number && number <= move[side].lastLine;
}

/** The changes to make to the rows of one file. */
class MoveLayout {
  /** The changed lines that are the same at the other end of their move. */
  readonly movedLines = new Set<DiffLine>();
  readonly hiddenLines = new Map<DiffLine, MoveEndView>();
  readonly above = new Map<DiffLine | undefined, ReactNode[]>();
  readonly below = new Map<DiffLine | undefined, ReactNode[]>();
  readonly #lines: Record<Side, Map<number | null, DiffLine>>;

  constructor(lines: readonly DiffLine[]) {
    const indexSide = (side: Side) => new Map(lines.map((line) => [getLineNumber(side, line), line]));
    this.#lines = { old: indexSide("old"), new: indexSide("new") };
  }

  addEnd(end: MoveEndView, findings: readonly Finding[]): void {
    const { move, side } = end;
    const { firstLine, lastLine } = move[side];
    const lines = this.#lines[side];
    const edited = new Set(
      move.edits.flatMap((edit) => (side === "new" ? edit.newLines : edit.oldLines.map(({ line }) => line))),
    );
    // The first line names the block, and the line above an edit locates it.
    const shown = new Set([
      firstLine,
      ...(side === "new" ? move.edits.map(({ newLineBefore }) => newLineBefore) : []),
      ...findings.filter((finding) => finding.side === side).map(({ line }) => line),
    ]);
    for (let number = firstLine; number <= lastLine; number++) {
      const line = lines.get(number);
      if (!line || line.kind === "context" || edited.has(number)) continue;
      this.movedLines.add(line);
      if (!end.isExpanded && !shown.has(number)) this.hiddenLines.set(line, end);
    }
    appendNode(this.above, lines.get(firstLine), <MoveBanner {...end} />);
    for (const { oldLines, newLines, newLineBefore } of side === "new" ? move.edits : []) {
      if (!oldLines.length) continue;
      const replaced = oldLines.map(({ line, text }): DiffLine => ({
        kind: "deletion",
        text,
        oldLine: line,
        newLine: null,
      }));
      pairMovedLines(
        replaced,
        newLines.flatMap((number) => lines.get(number) ?? []),
      );
      const node = <ReplacedLines path={move.old.path} lines={replaced} />;
      if (newLineBefore < firstLine) appendNode(this.above, lines.get(firstLine), node);
      else appendNode(this.below, lines.get(newLineBefore), node);
    }
  }
}

function appendNode(
  nodes: Map<DiffLine | undefined, ReactNode[]>,
  line: DiffLine | undefined,
  node: ReactNode,
) {
  if (line) nodes.set(line, [...(nodes.get(line) ?? []), node]);
}

/** Returns the `blocks` of one file with a banner at each of `ends`, and without the lines that only moved. */
export function foldMoves(
  blocks: Block[],
  ends: readonly MoveEndView[],
  findings: readonly Finding[],
): Block[] {
  const layout = new MoveLayout(blocks[0]!.file.hunks.flatMap(({ lines }) => lines));
  for (const end of ends) layout.addEnd(end, findings);
  const { movedLines, hiddenLines } = layout;
  const result: Block[] = [];
  let hiddenRun: { key: string; block: LinesBlock; end: MoveEndView; count: number } | undefined;

  function addNode({ file, oldLine }: Block, key: string, node: ReactNode) {
    result.push({ kind: "move", key, file, oldLine, node });
  }
  function flushHiddenRun() {
    if (!hiddenRun) return;
    const { block, key, end, count } = hiddenRun;
    addNode(block, `${key}hidden`, <HiddenLines count={count} expand={() => end.setExpanded(true)} />);
    hiddenRun = undefined;
  }
  function addRow(block: LinesBlock, key: string, row: LinePair) {
    flushHiddenRun();
    const last = result.at(-1);
    if (last?.kind === "lines" && last.key.startsWith(`${block.key}~`)) last.rows.push(row);
    else result.push({ ...block, key, rows: [row], movedLines });
  }

  blocks.forEach((block, blockIndex) => {
    if (block.kind !== "lines") {
      flushHiddenRun();
      result.push(block);
      return;
    }
    block.rows.forEach((row, rowIndex) => {
      const key = `${block.key}~${rowIndex}`;
      const cells = [...new Set([row.left, row.right])].filter((line) => !!line);
      const addNodes = (position: "above" | "below") =>
        cells
          .flatMap((line) => layout[position].get(line) ?? [])
          .forEach((node, index) => {
            flushHiddenRun();
            addNode(block, `${key}${position}${index}`, node);
          });
      const hasComment = rowIndex === block.rows.length - 1 && blocks[blockIndex + 1]?.kind === "comment";
      const getShown = (line?: DiffLine) => (line && hiddenLines.has(line) && !hasComment ? undefined : line);
      addNodes("above");
      if (cells.some(getShown))
        addRow(block, key, {
          ...("left" in row && { left: getShown(row.left) }),
          right: getShown(row.right),
        });
      else (hiddenRun ??= { key, block, end: hiddenLines.get(cells[0]!)!, count: 0 }).count += cells.length;
      addNodes("below");
    });
  });
  return result;
}
