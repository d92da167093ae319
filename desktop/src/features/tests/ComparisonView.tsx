import { GitCompareArrows, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { useWorkspace } from "@/frame";
import type { TestComparison } from "@/generated/protocol";
import { useRpcPages } from "@/rpc";
import { Button, formatRelativeTime, Notice } from "@/ui";
import { formatCount } from "@/ui/format";
import { TestChangeList } from "./TestChangeList";

const PAGE_SIZE = 200;

interface ComparisonViewProps {
  itemId: string;
  comparison: TestComparison;
  now: number;
}

/** Renders how the run `itemId` differs from its baseline. Lost tests are listed from the start. */
export function ComparisonView({ itemId, comparison, now }: ComparisonViewProps) {
  const { threadId } = useWorkspace();
  const { summary, lostCount, baselineCounts, baselineCreatedAt, counts } = comparison;
  const [isExpanded, setIsExpanded] = useState(lostCount > 0);
  const [visibleCount, setVisibleCount] = useState(comparison.changes.length);
  const pages = useRpcPages(
    "test/compare",
    { threadId, itemId },
    { enabled: visibleCount > comparison.changes.length },
  );
  const changes = pages.data?.pages.flatMap((page) => page.changes) ?? comparison.changes;
  const visibleChanges = changes.slice(0, visibleCount);
  const hiddenCount = Object.values(counts).reduce((sum, count) => sum + count, -visibleChanges.length);

  function showMoreChanges(): void {
    setVisibleCount(visibleChanges.length + PAGE_SIZE);
    if (pages.hasNextPage && changes.length < visibleChanges.length + PAGE_SIZE) void pages.fetchNextPage();
  }

  return (
    <section className="tests-comparison" aria-label="Comparison">
      <Notice
        tone={lostCount ? "warning" : "neutral"}
        icon={lostCount ? TriangleAlert : GitCompareArrows}
        action={
          <Button small aria-expanded={isExpanded} onClick={() => setIsExpanded(!isExpanded)}>
            {isExpanded ? "Hide" : "Show"}
          </Button>
        }
      >
        <strong>{summary}</strong> since the run before this change (
        {baselineCounts.passed.toLocaleString("en")} passed, {formatRelativeTime(baselineCreatedAt, now)})
      </Notice>
      {isExpanded && (
        <div className="tests-comparison-changes scroll" tabIndex={0}>
          <TestChangeList changes={visibleChanges} />
          {hiddenCount > 0 && (
            <Button small variant="ghost" onClick={showMoreChanges}>
              {formatCount(hiddenCount, "more test")}
            </Button>
          )}
        </div>
      )}
    </section>
  );
}
