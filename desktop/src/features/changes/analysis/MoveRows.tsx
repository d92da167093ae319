import { CornerDownRight, CornerUpRight } from "lucide-react";
import { escapeInvisibleCharacters, LineText } from "@/diff/LineText";
import type { DiffLine, FileDiff, MovedBlock } from "@/generated/protocol";
import { Badge, Button, formatCount } from "@/ui";
import type { Side } from "../model/lineAnchors";
import { useViewOptions } from "../model/options";
import { useReview } from "../model/review";
import { setCollapsed } from "../viewActions";
import { scrollToLineNumber } from "./navigation";

/** One end of a move, in the displayed diff. */
export interface MoveEndView {
  move: MovedBlock;
  side: Side;
  file: FileDiff;
  otherFile: FileDiff;
  isExpanded: boolean;
  setExpanded(isExpanded: boolean): void;
}

export function MoveBanner({ move, side, otherFile, isExpanded, setExpanded }: MoveEndView) {
  const review = useReview();
  const { setHideViewed } = useViewOptions();
  const otherSide = side === "old" ? "new" : "old";
  const { path, firstLine } = move[otherSide];
  const Icon = side === "old" ? CornerUpRight : CornerDownRight;

  function showOtherEnd() {
    if (otherFile.viewed === "yes") setHideViewed(false);
    review.store.setState({ filter: "" });
    setCollapsed(review, [otherFile], false);
    scrollToLineNumber(review.store, otherFile, otherSide, firstLine);
  }

  return (
    <div className="changes-move row" role="note">
      <Icon aria-hidden />
      {formatCount(move[side].lastLine - move[side].firstLine + 1, "line")} moved{" "}
      {side === "old" ? "to" : "from"}{" "}
      <button type="button" className="changes-move-link truncate" onClick={showOtherEnd}>
        {escapeInvisibleCharacters(path)}:{firstLine}
      </button>
      {move.edits.length ? (
        <Badge tone="warning">{formatCount(move.edits.length, "edit")}</Badge>
      ) : (
        <Badge>Unchanged</Badge>
      )}
      <span className="grow" />
      <Button small variant="ghost" onClick={() => setExpanded(!isExpanded)}>
        {isExpanded ? "Hide moved lines" : "Show moved lines"}
      </Button>
    </div>
  );
}

export function HiddenLines({ count, expand }: { count: number; expand(): void }) {
  return (
    <button type="button" className="changes-move-hidden" tabIndex={-1} onClick={expand}>
      ⋯ {formatCount(count, "moved line")}
    </button>
  );
}

/** Renders lines of the old end of a move at its new end. They belong to another hunk, so they cannot be selected. */
export function ReplacedLines({ path, lines }: { path: string; lines: readonly DiffLine[] }) {
  return lines.map((line) => (
    <div key={line.oldLine} className="diff-line changes-move-replaced" data-kind="deletion">
      <span className="diff-number">was</span>
      <LineText path={path} line={line} lines={lines} />
    </div>
  ));
}
