import { ArrowDownFromLine, ArrowUpFromLine, type LucideIcon, UnfoldVertical } from "lucide-react";
import { formatHunkRange } from "@/diff/hunkRange";
import type { DiffHunk, FileDiff } from "@/generated/protocol";
import { formatCount, IconButton, showErrorToast } from "@/ui";
import type { LineRange } from "../model/blocks";
import { useReview } from "../model/review";
import { expandContext } from "../viewActions";
import { SelectionButtons } from "./SelectionBar";

const EXPAND_LINE_COUNT = 20;

/** Renders the row for the `hidden` context lines before `hunk` or after the last one, with the hunk's actions. */
export function HunkSeparator({
  file,
  hunk,
  hidden,
}: {
  file: FileDiff;
  hunk?: DiffHunk;
  hidden?: LineRange;
}) {
  const review = useReview();
  const renderExpandButton = (icon: LucideIcon, label: string, range: LineRange) => (
    <IconButton
      small
      icon={icon}
      label={label}
      data-repeatable
      onClick={() => expandContext(review, file, range).catch(showErrorToast)}
    />
  );
  const [start, end] = hidden ?? [0, 0];
  return (
    <div
      className="changes-hunk-separator row"
      role="group"
      aria-label={hunk ? `Hunk ${hunk.index + 1} of ${file.path}` : `End of ${file.path}`}
    >
      <span className="changes-expanders">
        {hidden &&
          (end - start <= EXPAND_LINE_COUNT ? (
            renderExpandButton(UnfoldVertical, `Show ${formatCount(end - start, "hidden line")}`, hidden)
          ) : (
            <>
              {start > 1 &&
                renderExpandButton(ArrowDownFromLine, "Show more lines below", [
                  start,
                  start + EXPAND_LINE_COUNT,
                ])}
              {hunk &&
                renderExpandButton(ArrowUpFromLine, "Show more lines above", [end - EXPAND_LINE_COUNT, end])}
            </>
          ))}
      </span>
      <span className="grow truncate mono">{hunk && `${formatHunkRange(hunk)} ${hunk.heading}`}</span>
      {/* The key drops a click during which the hunk changes. */}
      {hunk && (
        <SelectionButtons key={file.revision} file={file} part={{ hunks: [hunk.index] }} noun="hunk" />
      )}
    </div>
  );
}
