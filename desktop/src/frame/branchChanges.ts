// Requests that move HEAD. Import this module only from lazily loaded code.
import type { BranchChangeResult, Project, WorktreeUpdateParams } from "@/generated/protocol";
import { createCancelledError, rpc } from "@/rpc";
import { runWithProgress, showToast } from "@/ui";
import { showChanges } from "./intents";
import { requestTrust } from "./trust";
import { applyUndo, runWithForcePrompt, showUndoToast } from "./undo";

export interface BranchTarget {
  threadId: string;
  project: Project;
}

const AUTOSTASH_NOTES = {
  pending: "Your uncommitted changes are set aside until you continue or abort.",
  stored: "Your uncommitted changes could not be applied again, and are the newest entry of git’s stash.",
};

/** Sends `request` after asking for trust, and reports its outcome with an Undo button. */
export async function runBranchChange(
  { threadId, project }: BranchTarget,
  progressLabel: string,
  request: (force: boolean) => Promise<BranchChangeResult>,
): Promise<BranchChangeResult> {
  if (!(await requestTrust(project))) throw createCancelledError();
  const result = await runWithForcePrompt((force) => runWithProgress(progressLabel, request(force)));
  const { summary, autostash, undoId } = result;
  if (undoId && (result.outcome === "stopped" || autostash)) {
    showToast(autostash ? `${summary} ${AUTOSTASH_NOTES[autostash]}` : summary, {
      tone: "warning",
      action: { label: "Undo", run: () => applyUndo(threadId, undoId) },
    });
  } else showUndoToast(summary, threadId, undoId);
  return result;
}

/** Updates the worktree from its base, and shows the Changes tab if that stops at a conflict. */
export async function updateWorktree(
  target: BranchTarget,
  strategy: WorktreeUpdateParams["strategy"],
): Promise<void> {
  const { outcome } = await runBranchChange(target, "Updating…", (force) =>
    rpc.call("git/worktree/update", { threadId: target.threadId, strategy, force }),
  );
  if (outcome === "stopped") showChanges({});
}
