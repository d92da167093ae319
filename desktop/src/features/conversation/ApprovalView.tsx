import { ShieldCheck, ShieldOff, ShieldQuestion } from "lucide-react";
import { useEffect, useState } from "react";
import { escapeInvisibleCharacters } from "@/diff/LineText";
import type { Approval, MethodParams } from "@/generated/protocol";
import { rpc } from "@/rpc";
import { Button, showErrorToast } from "@/ui";
import { Disclosure } from "./Disclosure";
import { type ToolCall, ToolDetails } from "./ToolCallView";

type Decision = MethodParams["approval/respond"]["decision"];
type ApprovalResponse = Pick<MethodParams["approval/respond"], "decision" | "optionId">;
interface PermissionOption {
  id: string;
  name: string;
  kind: "allow_once" | "allow_always" | "reject_once" | "reject_always";
  decision: Decision;
}
type ApprovalRequest = ToolCall & {
  /** Absent in Approvals that 0.3.0 stored. */
  options?: PermissionOption[];
  decisions: Decision[];
  sessionScope: "edits" | "same";
};

// The next request appears at the same position, so its buttons must ignore the second click of a double click.
const ENABLE_DELAY_MS = 400;
const QUESTIONS: Record<Approval["category"], string> = {
  command: "Run this command?",
  file_write: "Make this change?",
  destructive: "Delete this?",
  network: "Use the network?",
  external_tool: "Use this tool?",
};
const STATUS_LABELS: Record<Exclude<Approval["status"], "pending">, string> = {
  approved_once: "Allowed once",
  approved_session: "Allowed for this session",
  denied: "Denied",
  cancelled: "Cancelled before an answer",
  expired: "Withdrawn by the agent",
};

export function ApprovalView({ approval }: { approval: Approval }) {
  const [sentResponse, setSentResponse] = useState<ApprovalResponse>();
  const [isEnabled, setIsEnabled] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setIsEnabled(true), ENABLE_DELAY_MS);
    return () => clearTimeout(timer);
  }, []);
  const request = approval.request as unknown as ApprovalRequest;
  const options = request.options ?? [];
  const selectedOption = options.find(({ id }) => id === approval.decision?.optionId);
  if (approval.status !== "pending")
    return (
      <Disclosure
        icon={approval.status.startsWith("approved") ? ShieldCheck : ShieldOff}
        title={selectedOption ? `Answered: ${selectedOption.name}` : STATUS_LABELS[approval.status]}
      >
        <ToolDetails call={request} />
      </Disclosure>
    );

  function sendResponse(response: ApprovalResponse): void {
    setSentResponse(response);
    rpc.call("approval/respond", { approvalId: approval.id, ...response }).catch((error: unknown) => {
      setSentResponse(undefined);
      showErrorToast(error);
    });
  }

  const canAllowOnce = request.decisions.includes("approved_once");
  const isQuestion = options.filter(({ kind }) => kind === "allow_once").length > 1;
  function renderButton(response: ApprovalResponse, label: string, title?: string) {
    const isSent =
      sentResponse?.decision === response.decision && sentResponse.optionId === response.optionId;
    return (
      <Button
        key={response.optionId}
        small
        title={title}
        variant={canAllowOnce && response.decision === "approved_once" ? "primary" : undefined}
        busy={isSent}
        disabled={!isEnabled || (sentResponse && !isSent)}
        onClick={() => sendResponse(response)}
      >
        {escapeInvisibleCharacters(label)}
      </Button>
    );
  }

  const [scopeLabel, scope] =
    request.sessionScope === "edits"
      ? ["Allow all edits", "edits to this workspace’s files, except hidden ones"]
      : ["Allow repeats", "exactly this again"];
  return (
    <section className="conversation-card" data-tone="warning" aria-label="Approval">
      <h3 className="conversation-card-title">
        <ShieldQuestion aria-hidden />
        {isQuestion ? "Choose an option" : QUESTIONS[approval.category]}
      </h3>
      {request.title && !request.command && !request.edits.length && (
        <p>{escapeInvisibleCharacters(request.title)}</p>
      )}
      <ToolDetails call={request} />
      <div className="row wrapping conversation-options">
        {options.map(({ id, name, kind, decision }) =>
          renderButton(
            { decision, optionId: id },
            name,
            kind.endsWith("_always") ? "The agent may remember this permanently." : undefined,
          ),
        )}
        {canAllowOnce && !request.options && renderButton({ decision: "approved_once" }, "Allow once")}
        {canAllowOnce &&
          renderButton(
            { decision: "approved_session" },
            scopeLabel,
            `Also allows ${scope}, in this Thread, until Workbench is closed.`,
          )}
        {!options.some(({ kind }) => kind === "reject_once") && renderButton({ decision: "denied" }, "Deny")}
      </div>
    </section>
  );
}
