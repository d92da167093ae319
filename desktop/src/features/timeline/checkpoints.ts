import { requestTrust, type Workspace } from "@/frame";
import type { Checkpoint } from "@/generated/protocol";
import { invalidateQueries, rpc } from "@/rpc";
import { runWithProgress, showToast } from "@/ui";

const REASON_TITLES: Record<Checkpoint["reason"], string> = {
  turn_start: "Before a Turn",
  turn_end: "After a Turn",
  tool: "Before a tool call",
  edit: "After edits",
  manual: "Taken on request",
  restore: "Before a restore",
};

export function formatCheckpointTitle({ reason, label }: Checkpoint): string {
  if (!label) return REASON_TITLES[reason];
  return reason === "tool" ? `Before: ${label}` : label;
}

export function formatCheckpointTime({ createdAt }: Checkpoint, format: Intl.DateTimeFormatOptions): string {
  return new Date(createdAt).toLocaleString(undefined, format);
}

export async function takeCheckpoint({ threadId, project }: Workspace): Promise<void> {
  if (!(await requestTrust(project))) return;
  await runWithProgress("Taking a checkpoint…", rpc.call("checkpoint/create", { threadId }));
  void invalidateQueries("checkpoint/list");
  showToast("Took a checkpoint");
}
