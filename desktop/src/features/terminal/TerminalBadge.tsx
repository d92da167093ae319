import { useEffect } from "react";
import { useWorkspace } from "@/frame";
import { invalidateQueries, rpc, useNotification, useRpc } from "@/rpc";
import { Badge } from "@/ui";

/** The ids of the terminals that this page has attached to. */
export const attachedTerminalIds = new Set<string>();

export function TerminalBadge() {
  const { threadId } = useWorkspace();
  const terminals = useRpc("terminal/list", { threadId }).data?.terminals;
  useNotification("terminal.exit", () => void invalidateQueries("terminal/list"));
  // The desktop app's connection survives a reload, and would keep waiting for acks from the previous page.
  useEffect(() => {
    for (const { terminalId } of terminals ?? []) {
      if (!attachedTerminalIds.has(terminalId))
        rpc.call("terminal/detach", { threadId, terminalId }).catch(() => undefined);
    }
  }, [threadId, terminals]);
  return terminals?.length ? <Badge>{terminals.length}</Badge> : null;
}
