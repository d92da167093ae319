import { Fragment, type ReactNode, useState } from "react";
import type { DiffHunk } from "@/generated/protocol";
import { Button, formatCount } from "@/ui";
import { formatHunkRange } from "./hunkRange";
import { LineText } from "./LineText";

const LINE_PAGE_SIZE = 300;

interface DiffViewProps {
  path: string;
  hunks: readonly DiffHunk[];
  /** Renders a control at the start of each hunk's header. */
  renderHunkControl?(hunk: DiffHunk): ReactNode;
}

/** Renders a read-only unified diff of one file. `path` selects the syntax highlighting. */
export function DiffView({ path, hunks, renderHunkControl }: DiffViewProps) {
  const [limit, setLimit] = useState(LINE_PAGE_SIZE);
  let totalLineCount = 0;
  const hunkElements = hunks.map((hunk, index) => {
    const remainingLineCount = limit - totalLineCount;
    totalLineCount += hunk.lines.length;
    if (remainingLineCount <= 0) return null;
    return (
      <Fragment key={index}>
        <div className="diff-hunk truncate">
          {renderHunkControl?.(hunk)}
          {formatHunkRange(hunk)} {hunk.heading}
        </div>
        {hunk.lines.slice(0, remainingLineCount).map((line, row) => (
          <div key={row} className="diff-line" data-kind={line.kind}>
            <span className="diff-number">{line.oldLine}</span>
            <span className="diff-number">{line.newLine}</span>
            <LineText path={path} line={line} lines={hunk.lines} />
          </div>
        ))}
      </Fragment>
    );
  });
  return (
    <div className="diff-view">
      {hunkElements}
      {totalLineCount > limit && (
        <Button small variant="ghost" data-repeatable onClick={() => setLimit(limit + LINE_PAGE_SIZE)}>
          Show more ({formatCount(totalLineCount - limit, "line")} left)
        </Button>
      )}
    </div>
  );
}
