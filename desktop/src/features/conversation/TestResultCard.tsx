import { CircleCheck, CircleX, Send, TriangleAlert } from "lucide-react";
import { sendToPrompt, showTab } from "@/frame";
import type { Item, TestOutcome } from "@/generated/protocol";
import { rpc } from "@/rpc";
import { Button, showErrorToast } from "@/ui";
import { TestChangeList } from "../tests/TestChangeList";

const MAX_LISTED_CHANGES = 5;
const OUTCOMES = {
  failed: { Icon: CircleX, tone: "danger", label: "Failed", action: "Send failures to the agent" },
  reduced: {
    Icon: TriangleAlert,
    tone: "warning",
    label: "Passed with fewer tests",
    action: "Send to the agent",
  },
  passed: { Icon: CircleCheck, tone: "success", label: "Passed", action: undefined },
};

export function TestResultCard({ item }: { item: Item }) {
  const { command, durationMs, comparison } = item.payload as unknown as TestOutcome;
  const outcome = item.status !== "completed" ? "failed" : comparison?.lostCount ? "reduced" : "passed";
  const { Icon, tone, label, action } = OUTCOMES[outcome];

  async function sendFailures(): Promise<void> {
    const { markdown } = await rpc.call("test/export", { threadId: item.threadId, itemId: item.id });
    sendToPrompt({ text: markdown, submit: true });
  }

  return (
    <section
      className="conversation-card"
      aria-label="Test result"
      data-tone={outcome === "reduced" ? tone : undefined}
    >
      <p className="conversation-card-title" data-tone={tone}>
        <Icon role="img" aria-label={label} />
        <span className="grow" title={command.label}>
          {item.summary}
        </span>
        <span className="small muted">{(durationMs / 1000).toFixed(1)} s</span>
      </p>
      {comparison?.lostCount ? (
        <TestChangeList changes={comparison.changes.slice(0, MAX_LISTED_CHANGES)} />
      ) : (
        comparison?.summary && (
          <p className="small muted">{comparison.summary} since the run before this change</p>
        )
      )}
      {action && (
        <div className="row wrapping">
          <Button small icon={Send} onClick={() => sendFailures().catch(showErrorToast)}>
            {action}
          </Button>
          <Button small variant="ghost" onClick={() => showTab("tests")}>
            Open Tests
          </Button>
        </div>
      )}
    </section>
  );
}
