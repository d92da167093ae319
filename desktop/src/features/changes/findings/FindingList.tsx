import { ChevronDown, ChevronRight, Send } from "lucide-react";
import { useState } from "react";
import type { FileDiff, Finding, UncheckedFile } from "@/generated/protocol";
import { getErrorMessage } from "@/rpc";
import { Badge, Button, formatCount, IconButton, runAction, usePreference } from "@/ui";
import { useReview } from "../model/review";
import { FindingRow } from "./FindingRow";
import { scrollToFinding } from "./navigation";
import { sendFindings } from "./report";
import { useFindingState } from "./state";

const ROWS_PER_PAGE = 100;

/** Lists the findings of the displayed diff, above the file list. */
export function FindingList({ files }: { files: readonly FileDiff[] }) {
  const review = useReview();
  const { report, error, retry } = useFindingState();
  const [isCollapsed, setCollapsed] = usePreference("findingsCollapsed", false);
  if (error)
    return (
      <p className="findings-error small">
        The check for findings failed. {getErrorMessage(error)}{" "}
        <Button small onClick={retry}>
          Check again
        </Button>
      </p>
    );
  // A binary file alone, such as an image, is no reason to take space from the file list.
  if (!report || (!report.findings.length && report.unchecked.every(({ cause }) => cause === "binary")))
    return null;

  const open = report.findings.filter(({ dismissed }) => !dismissed);
  const dismissed = report.findings.filter(({ dismissed }) => dismissed);
  const highCount = open.filter(({ severity }) => severity === "high").length;
  const renderFinding = (finding: Finding) => (
    <FindingRow key={finding.id} finding={finding} onOpen={() => scrollToFinding(review, files, finding)} />
  );
  return (
    <section className="findings-panel column" aria-label="Findings">
      <div className="findings-header row">
        <Button
          small
          variant="ghost"
          icon={isCollapsed ? ChevronRight : ChevronDown}
          aria-expanded={!isCollapsed}
          onClick={() => setCollapsed(!isCollapsed)}
        >
          {open.length ? formatCount(open.length, "finding") : "No findings"}
        </Button>
        {highCount > 0 && <Badge tone="danger">{highCount.toLocaleString("en")} high</Badge>}
        <span className="grow" />
        {open.length > 0 && (
          <IconButton
            small
            icon={Send}
            label="Send findings to the agent"
            onClick={() => runAction(() => sendFindings(report.source))}
          />
        )}
      </div>
      {!isCollapsed && (
        <div className="scroll">
          <PagedList items={open} renderItem={renderFinding} />
          {dismissed.length > 0 && (
            <details>
              <summary>{dismissed.length.toLocaleString("en")} dismissed</summary>
              <PagedList items={dismissed} renderItem={renderFinding} />
            </details>
          )}
          {report.unchecked.length > 0 && (
            <details>
              <summary>{formatCount(report.unchecked.length, "file")} not fully checked</summary>
              <PagedList items={report.unchecked} renderItem={renderUncheckedFile} />
            </details>
          )}
        </div>
      )}
    </section>
  );
}

function renderUncheckedFile({ path, message }: UncheckedFile) {
  return (
    <li key={path} className="findings-unchecked">
      {path}: <span className="muted">{message}</span>
    </li>
  );
}

function PagedList<T>({ items, renderItem }: { items: readonly T[]; renderItem(item: T): React.ReactNode }) {
  const [rowCount, setRowCount] = useState(ROWS_PER_PAGE);
  return (
    <>
      <ul>{items.slice(0, rowCount).map(renderItem)}</ul>
      {items.length > rowCount && (
        <Button small variant="ghost" data-repeatable onClick={() => setRowCount(rowCount + ROWS_PER_PAGE)}>
          Show more
        </Button>
      )}
    </>
  );
}
