import { useWorkspace } from "@/frame";
import { Badge, Spinner } from "@/ui";
import { useAttempts, useTestHistory } from "./runs";

export function TestsBadge() {
  const { threadId } = useWorkspace();
  const running = useAttempts((attempts) => attempts[threadId]?.state === "running");
  const latestRun = useTestHistory(threadId).data?.runs[0];
  const failedCount = latestRun && latestRun.counts.failed + latestRun.earlierFailureCount;
  if (running) return <Spinner />;
  if (failedCount) {
    return (
      <Badge tone="danger" title="Known failures of the last command">
        {failedCount}
      </Badge>
    );
  }
  const lostCount = latestRun?.comparison?.lostCount;
  return lostCount ? (
    <Badge tone="warning" title="Tests that no longer run">
      −{lostCount}
    </Badge>
  ) : null;
}
