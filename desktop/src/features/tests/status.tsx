import { CircleCheck, CircleDashed, CircleMinus, CircleX, TriangleAlert } from "lucide-react";
import type { TestCase, TestRun } from "@/generated/protocol";

const STATUS_ICONS = {
  failed: { Icon: CircleX, tone: "danger", label: "Failed" },
  passed: { Icon: CircleCheck, tone: "success", label: "Passed" },
  reduced: { Icon: TriangleAlert, tone: "warning", label: "Passed with fewer tests" },
  skipped: { Icon: CircleMinus, tone: "neutral", label: "Skipped" },
  none: { Icon: CircleDashed, tone: "neutral", label: "Not run" },
};

export type TestStatus = TestCase["status"];

type IconStatus = keyof typeof STATUS_ICONS;

export function getRunStatus(run: TestRun | undefined): IconStatus {
  if (!run) return "none";
  return !run.passed ? "failed" : run.comparison?.lostCount ? "reduced" : "passed";
}

/** Returns the status of the command whose latest run is `run`: failed while any failure is still known. */
export function getCommandStatus(run: TestRun | undefined): IconStatus {
  return run?.earlierFailureCount ? "failed" : getRunStatus(run);
}

export function StatusIcon({ status }: { status: IconStatus }) {
  const { Icon, tone, label } = STATUS_ICONS[status];
  return <Icon className="tests-status-icon" data-tone={tone} role="img" aria-label={label} />;
}

export function formatDuration(ms: number): string {
  if (ms < 1) return "<1 ms";
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function formatOutcome({ summary, command }: TestRun): string {
  const outcome = summary.replace(`${command.label}: `, "");
  return outcome.charAt(0).toUpperCase() + outcome.slice(1);
}
