import { Brain, Circle, CircleCheck, CircleDot, ListChecks } from "lucide-react";
import { memo } from "react";
import type { Item } from "@/generated/protocol";
import { Markdown } from "@/ui/Markdown";
import { ApprovalView } from "./ApprovalView";
import { Disclosure } from "./Disclosure";
import { getItemText, type TurnEntry } from "./history";
import { TestResultCard } from "./TestResultCard";
import { ToolCallView } from "./ToolCallView";

const STEP_ICONS = {
  pending: [Circle, "To do"],
  in_progress: [CircleDot, "Under way"],
  completed: [CircleCheck, "Done"],
} as const;

export const EntryView = memo(function EntryView({ entry: { item, approval } }: { entry: TurnEntry }) {
  switch (item.kind) {
    case "assistant_message":
      return getItemText(item).trim() && <Markdown text={getItemText(item)} />;
    case "reasoning_summary":
      return (
        <Disclosure icon={Brain} title={item.status === "in_progress" ? "Thinking…" : "Thought"}>
          <Markdown text={getItemText(item)} />
        </Disclosure>
      );
    case "plan":
      return <PlanView item={item} />;
    case "tool_call":
    case "command_execution":
    case "file_change":
      return <ToolCallView item={item} />;
    case "approval_request":
      // A pending one is rendered at the end of the log.
      return approval && approval.status !== "pending" && <ApprovalView approval={approval} />;
    case "test_result":
      return <TestResultCard item={item} />;
    case "error":
      return <p className="muted">{getItemText(item) || item.summary}</p>;
    default:
      return <p className="muted">{item.summary}</p>;
  }
});

function PlanView({ item }: { item: Item }) {
  const { steps } = item.payload.plan as { steps: { step: string; status: keyof typeof STEP_ICONS }[] };
  return (
    <Disclosure icon={ListChecks} title={`Plan: ${item.summary}`} defaultOpen={item.status === "in_progress"}>
      <ol className="conversation-plan">
        {steps.map(({ step, status }, index) => {
          const [Icon, label] = STEP_ICONS[status];
          return (
            <li key={index} data-status={status}>
              <Icon role="img" aria-label={label} />
              {step}
            </li>
          );
        })}
      </ol>
    </Disclosure>
  );
}
