import { useQuery } from "@tanstack/react-query";
import { Copy, History, MessageSquareShare, Play, RotateCw } from "lucide-react";
import { sendToPrompt, useCommands, useWorkspace } from "@/frame";
import type { TestRun } from "@/generated/protocol";
import { rpc, useRpc } from "@/rpc";
import { Badge, Button, copyText, ErrorState, formatRelativeTime, IconButton, Loading } from "@/ui";
import { ComparisonView } from "./ComparisonView";
import { RunHeader } from "./RunHeader";
import { formatDuration, formatOutcome, getRunStatus, StatusIcon } from "./status";
import type { TestSelection } from "./runs";
import { TestResults } from "./TestResults";
import { useNow } from "./useNow";

interface RunViewProps {
  run: TestRun;
  stale: boolean;
  /** Undefined while no run can start. */
  start?(only?: TestSelection): void;
}

export function RunView({ run, stale, start }: RunViewProps) {
  const { threadId } = useWorkspace();
  const { itemId } = run;
  const now = useNow(30_000);
  const resultQuery = useQuery({
    queryKey: ["test/read", { threadId, itemId }, "with all pages"],
    staleTime: Infinity,
    structuralSharing: false,
    async queryFn({ signal }) {
      const result = await rpc.call("test/read", { threadId, itemId }, signal);
      const { nextCursor: cursor } = result;
      for await (const page of cursor
        ? rpc.iterPages("test/results", { threadId, itemId, cursor }, signal)
        : []) {
        result.tests.push(...page.tests);
      }
      return result;
    },
  });
  const result = resultQuery.data;
  const failedNames = result?.tests.filter(({ status }) => status === "failed").map(({ name }) => name) ?? [];
  const hasFailures = failedNames.length + run.earlierFailureCount > 0;
  const rerunFailed = start && hasFailures && (() => start(run.earlierFailureCount ? "failed" : failedNames));
  const prompt = useRpc(
    "test/export",
    { threadId, itemId },
    { enabled: getRunStatus(run) !== "passed", staleTime: Infinity },
  ).data?.markdown;
  const sendFailures = !!prompt && (() => sendToPrompt({ text: prompt }));
  const copyFailures = !!prompt && (() => copyText(prompt, "Copied the failures"));
  useCommands([
    rerunFailed && {
      group: "Tests",
      title: "Rerun the failed tests",
      icon: RotateCw,
      keys: "mod+shift+enter",
      run: rerunFailed,
    },
    sendFailures && {
      group: "Tests",
      title: "Send the failures to the agent",
      icon: MessageSquareShare,
      run: sendFailures,
    },
    copyFailures && { group: "Tests", title: "Copy the failures", icon: Copy, run: copyFailures },
  ]);

  const subtitleParts = [
    run.command.label,
    run.partial && "chosen tests only",
    formatDuration(run.durationMs),
    formatRelativeTime(run.createdAt, now),
  ];
  return (
    <>
      <RunHeader
        icon={<StatusIcon status={getRunStatus(run)} />}
        title={
          <>
            <span className="truncate">{formatOutcome(run)}</span>
            {stale && (
              <Badge tone="warning" title="Files have changed since this run began.">
                <History aria-hidden /> Stale
              </Badge>
            )}
          </>
        }
        subtitle={subtitleParts.filter(Boolean).join(" · ")}
      >
        <Button variant="primary" icon={Play} disabled={!start} onClick={() => start?.()}>
          Run all
        </Button>
        {hasFailures && (
          <Button icon={RotateCw} disabled={!rerunFailed} onClick={rerunFailed || undefined}>
            Rerun failed
          </Button>
        )}
        {sendFailures && (
          <Button icon={MessageSquareShare} onClick={sendFailures}>
            Send to agent
          </Button>
        )}
        {copyFailures && <IconButton icon={Copy} label="Copy the failures" onClick={copyFailures} />}
      </RunHeader>
      {run.comparison?.summary && <ComparisonView itemId={itemId} comparison={run.comparison} now={now} />}
      {result ? (
        <TestResults result={result} run={start} />
      ) : resultQuery.error ? (
        <ErrorState
          error={resultQuery.error}
          title="This result cannot be read"
          retry={resultQuery.refetch}
        />
      ) : (
        <Loading />
      )}
    </>
  );
}
