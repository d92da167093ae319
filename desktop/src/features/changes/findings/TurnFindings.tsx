import { Send } from "lucide-react";
import { showChanges, useWorkspace } from "@/frame";
import { getErrorMessage, useRpc } from "@/rpc";
import { Button, formatCount, runAction } from "@/ui";
import { FindingRow } from "./FindingRow";
import { sendFindings, useDismissalUpdates } from "./report";

const MAX_VISIBLE_FINDINGS = 4;

/** Lists the most severe findings of a completed Turn, in its card in the conversation. */
export function TurnFindings({ turnId }: { turnId: string }) {
  const { threadId } = useWorkspace();
  const source = { threadId, turnId };
  const { data, error } = useRpc(
    "review/check",
    { ...source, limit: MAX_VISIBLE_FINDINGS },
    { staleTime: Infinity },
  );
  useDismissalUpdates(threadId);
  if (error) return <p className="small muted">The check for findings failed. {getErrorMessage(error)}</p>;
  if (!data?.findings.length) return null;
  const { findings, counts } = data;
  const findingCount = counts.high + counts.medium + counts.low;
  return (
    <div className="findings-turn" role="group" aria-label="Findings">
      <div className="row">
        <strong className="grow">{formatCount(findingCount, "finding")}</strong>
        <Button small variant="ghost" icon={Send} onClick={() => runAction(() => sendFindings(source))}>
          Send to the agent
        </Button>
      </div>
      <ul>
        {findings.map((finding) => (
          <FindingRow
            key={finding.id}
            finding={finding}
            onOpen={() => showChanges({ turnId, path: finding.path })}
          />
        ))}
      </ul>
      {findingCount > findings.length && (
        <button type="button" className="list-item muted" onClick={() => showChanges({ turnId })}>
          and {formatCount(findingCount - findings.length, "more", "more")}
        </button>
      )}
    </div>
  );
}
