import { sendToPrompt } from "@/frame";
import type { FileDiff, Finding, FindingExportParams, ReviewCheckResult } from "@/generated/protocol";
import { invalidateQueries, rpc, useNotification } from "@/rpc";
import { groupBy } from "@/ui/groupBy";

/** All pages of a check, with the dismissed findings. */
export interface FindingReport extends Pick<ReviewCheckResult, "findings" | "unchecked"> {
  source: FindingExportParams;
  /** The open findings, by the fingerprint that their file had when the check began. */
  byFingerprint: ReadonlyMap<string | undefined, Finding[]>;
}

export async function fetchReport(
  source: FindingExportParams,
  files: readonly FileDiff[],
  signal: AbortSignal,
): Promise<FindingReport> {
  const pages = [];
  for await (const page of rpc.iterPages("review/check", { ...source, includeDismissed: true }, signal))
    pages.push(page);
  const findings = pages.flatMap((page) => page.findings);
  const fingerprints = new Map(files.map(({ path, fingerprint }) => [path, fingerprint]));
  const openFindings = findings.filter(({ dismissed }) => !dismissed);
  return {
    source,
    findings,
    unchecked: pages.flatMap((page) => page.unchecked),
    byFingerprint: groupBy(openFindings, ({ path }) => fingerprints.get(path)),
  };
}

/** Checks again when any client, this one included, dismisses or restores a finding. */
export function useDismissalUpdates(threadId: string): void {
  useNotification("thread.updated", (event) => {
    if (event.threadId === threadId && "findingId" in event.payload)
      void invalidateQueries("review/check", { threadId });
  });
}

export async function sendFindings(source: FindingExportParams): Promise<void> {
  const { markdown } = await rpc.call("finding/export", source);
  if (markdown) sendToPrompt({ text: markdown, submit: true });
}
