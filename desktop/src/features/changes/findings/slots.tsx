// The part of the findings that the Changes tab loads at once. The rest is loaded after the diff.
import type { LinePair } from "@/diff/linePairs";
import type { FileDiff, Finding } from "@/generated/protocol";
import { createLazyComponent } from "@/ui/lazyComponent";
import type { FindingCheckProps } from "./FindingCheck";
import { useFindingState } from "./state";

export const FindingCheck = createLazyComponent<FindingCheckProps>(
  async () => (await import("./FindingCheck")).FindingCheck,
);
const FindingList = createLazyComponent<{ files: readonly FileDiff[] }>(
  async () => (await import("./FindingList")).FindingList,
);
const InlineFindings = createLazyComponent<{ findings: Finding[] }>(
  async () => (await import("./FindingRow")).InlineFindings,
);

export function FindingPanel({ files }: { files: readonly FileDiff[] }) {
  return useFindingState(({ report, error }) => !!(report ?? error)) && <FindingList files={files} />;
}

/** Renders the findings at the lines of `row`, if they were found in this version of `file`. */
export function RowFindings({ file, row }: { file: FileDiff; row: LinePair }) {
  const findings = useFindingState(({ report }) => report?.byFingerprint.get(file.fingerprint))?.filter(
    ({ side, line }) => line === (side === "new" ? row.right?.newLine : (row.left ?? row.right)?.oldLine),
  );
  return !!findings?.length && <InlineFindings findings={findings} />;
}
