import "./attempts.css";
import type { AttemptChange, AttemptTests, FindingCounts } from "@/generated/protocol";
import { Badge, formatCount, type Tone } from "@/ui";

const TEST_TONES: Record<AttemptTests["status"], Tone> = {
  passed: "success",
  failed: "danger",
  partial: "warning",
};

export function LineCounts({ change }: { change: AttemptChange }) {
  return (
    <span className="attempts-lines" title={formatCount(change.fileCount, "changed file")}>
      <ins>+{change.additions.toLocaleString("en")}</ins> <del>−{change.deletions.toLocaleString("en")}</del>
    </span>
  );
}

/** A stale result is never green. */
export function TestBadge({ tests, prefix = "" }: { tests: AttemptTests; prefix?: string }) {
  const note = tests.isFresh ? "" : " The files have changed since.";
  return (
    <Badge tone={tests.isFresh ? TEST_TONES[tests.status] : "neutral"} title={`${tests.summary}.${note}`}>
      {prefix}
      {tests.status}
      {!tests.isFresh && ", stale"}
    </Badge>
  );
}

export function countFindings({ high, medium, low }: FindingCounts): number {
  return high + medium + low;
}

export function getFindingTone({ high, medium }: FindingCounts): Tone {
  return high ? "danger" : medium ? "warning" : "neutral";
}

/** Formats the counts that are not zero, such as "1 high, 2 low". */
export function formatFindings(counts: FindingCounts): string {
  return (["high", "medium", "low", "unchecked"] as const)
    .filter((kind) => counts[kind])
    .map((kind) => `${counts[kind].toLocaleString("en")} ${kind}`)
    .join(", ");
}
