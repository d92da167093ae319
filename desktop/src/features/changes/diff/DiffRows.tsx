import type { MouseEvent } from "react";
import { LineText } from "@/diff/LineText";
import type { LinePair } from "@/diff/linePairs";
import type { DiffLine, FileDiff } from "@/generated/protocol";
import { startComment } from "../comments/drafts";
import { RowFindings } from "../findings/slots";
import { getFileTokenLoader } from "../model/contents";
import { useReview } from "../model/review";
import { selectLine } from "../model/selection";
import { useChanges } from "../model/store";

interface DiffRowsProps {
  file: FileDiff;
  /** The hunk that the rows come from. */
  lines: readonly DiffLine[];
  /** A unified row has no `left` key at all. */
  rows: LinePair[];
  movedLines?: ReadonlySet<DiffLine>;
}

let dragging = false;

/** Returns `row` without its old line number, for a diff whose old side is not the one that findings cite. */
function omitOldSide({ right }: LinePair): LinePair {
  return { right: right && { ...right, oldLine: null } };
}

export function DiffRows({ file, lines, rows, movedLines }: DiffRowsProps) {
  const review = useReview();
  const { threadId, store } = review;
  const selected = useChanges(({ selection }) =>
    selection?.file.hunks === file.hunks ? selection.lines : undefined,
  );
  const loadFileTokens = getFileTokenLoader(threadId, file);

  function handleMouseDown(event: MouseEvent, line: DiffLine) {
    if (event.button !== 0) return;
    event.preventDefault();
    event.currentTarget.closest<HTMLElement>(".changes-diff")?.focus({ preventScroll: true });
    const isOnlySelectedLine = selected?.size === 1 && selected.has(line);
    const mode = event.shiftKey
      ? "extend"
      : event.ctrlKey || event.metaKey || isOnlySelectedLine
        ? "toggle"
        : "only";
    store.setState(({ selection }) => ({ selection: selectLine(selection, file, line, mode) }));
    dragging = mode === "only";
    addEventListener("mouseup", () => (dragging = false), { once: true });
  }

  function handleMouseEnter(line: DiffLine) {
    if (dragging && selected)
      store.setState(({ selection }) => ({ selection: selectLine(selection, file, line, "extend") }));
  }

  // The gutter and the + button are mouse-only. Keyboard users have the arrow keys and C, so there are no tab
  // stops.
  const renderCell = (line: DiffLine | undefined, side?: "oldLine" | "newLine") =>
    line ? (
      <div
        className="diff-line"
        data-kind={line.kind}
        data-side={side}
        data-moved={movedLines?.has(line) || undefined}
        data-selected={selected?.has(line) || undefined}
        onMouseEnter={line.kind === "meta" ? undefined : () => handleMouseEnter(line)}
      >
        <span
          className="changes-gutter"
          onMouseDown={line.kind === "meta" ? undefined : (event) => handleMouseDown(event, line)}
        >
          {side !== "newLine" && <span className="diff-number">{line.oldLine}</span>}
          {side !== "oldLine" && <span className="diff-number">{line.newLine}</span>}
        </span>
        {line.kind !== "meta" && (
          <button
            type="button"
            className="changes-add-comment"
            tabIndex={-1}
            aria-label="Comment on this line"
            onClick={() => startComment(review, file, line, lines)}
          />
        )}
        <LineText path={file.path} line={line} lines={lines} loadFileTokens={loadFileTokens} />
      </div>
    ) : (
      <div className="changes-empty-cell" />
    );

  return rows.map((row, index) => (
    <div key={index} className={"left" in row ? "changes-split-row" : undefined}>
      {"left" in row && renderCell(row.left, "oldLine")}
      {renderCell(row.right, "left" in row ? "newLine" : undefined)}
      <RowFindings file={file} row={file.sinceViewed ? omitOldSide(row) : row} />
    </div>
  ));
}
