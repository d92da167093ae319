import { useState } from "react";
import { ForkDialog } from "@/features/setup/ForkDialog";
import type { Project, Thread, WorktreeLosses, WorktreeMergeParams } from "@/generated/protocol";
import { hasErrorCode, rpc, useRpc } from "@/rpc";
import {
  Button,
  confirmAction,
  Dialog,
  ErrorNotice,
  formatCount,
  NameList,
  runAction,
  SegmentedControl,
  showDialog,
  showToast,
} from "@/ui";
import { updateWorktree } from "./branchChanges";
import { cacheThread, selectThread } from "./navigation";
import { requestTrust } from "./trust";
import { showUndoToast } from "./undo";

export async function forkIntoWorktree(parent: Thread, project: Project): Promise<void> {
  if (!(await requestTrust(project))) return;
  const commands = await rpc.call("setup/commands", { projectId: project.id });
  await showDialog((close) => <ForkDialog parent={parent} commands={commands} close={() => close()} />);
}

export async function removeWorktree(thread: Thread): Promise<void> {
  let deleteBranch = false;
  const body = (
    <>
      <code className="muted">{thread.worktreePath}</code>
      <p>
        The folder is removed, and the Thread goes back to the project. If work would go with it, you are
        asked again.
      </p>
      <label className="row">
        <input type="checkbox" onChange={(event) => (deleteBranch = event.target.checked)} />
        Delete its branch too
      </label>
    </>
  );
  if (
    !(await confirmAction({
      title: `Remove the worktree of ${thread.title}?`,
      body,
      action: "Remove worktree",
    }))
  )
    return;
  const requestRemoval = (force: boolean) =>
    rpc.call("git/worktree/remove", { threadId: thread.id, disposition: "clean", deleteBranch, force });
  const result = await requestRemoval(false).catch(async (error: unknown) => {
    if (!hasErrorCode(error, "CONFLICT") || !("uncommitted" in error.details)) throw error;
    const losses = <WorktreeLossList losses={error.details as unknown as WorktreeLosses} />;
    const title = "This worktree holds work that is nowhere else";
    return (await confirmAction({ title, body: losses, action: "Remove it anyway", danger: true }))
      ? requestRemoval(true)
      : undefined;
  });
  if (!result) return;
  cacheThread(result.thread);
  showUndoToast(`Removed the worktree of ${thread.title}`, thread.id, result.undoId);
  if (result.notKept.length)
    showToast(`Undo cannot bring back ${result.notKept.join(", ")}`, { tone: "warning" });
}

const LOSS_KINDS = [
  ["repositories", "Repositories inside it, whose history goes for good"],
  ["uncommitted", "Uncommitted changes"],
  ["commits", "Commits on no other branch"],
  ["ignored", "Ignored files"],
] as const;

function WorktreeLossList({ losses }: { losses: WorktreeLosses }) {
  const unlistedCount = LOSS_KINDS.reduce(
    (remaining, [kind]) => remaining - losses[kind].length,
    losses.total,
  );
  return (
    <>
      {LOSS_KINDS.filter(([kind]) => losses[kind].length).map(([kind, heading]) => (
        <NameList key={kind} heading={heading} names={losses[kind]} />
      ))}
      {unlistedCount > 0 && <p>There are {unlistedCount.toLocaleString("en")} more.</p>}
      <p className="muted">
        Undo brings the worktree back, except for repositories inside it and what is too large to keep.
      </p>
    </>
  );
}

export async function mergeWorktree(thread: Thread, project: Project): Promise<void> {
  if (await requestTrust(project))
    await showDialog((close) => <MergeDialog thread={thread} project={project} close={() => close()} />);
}

const STRATEGIES = [
  { value: "merge", label: "Keep the commits" },
  { value: "squash", label: "Squash into one" },
] as const;

function MergeDialog({ thread, project, close }: { thread: Thread; project: Project; close(): void }) {
  const { id: threadId, baseRef: base } = thread;
  const [strategy, setStrategy] = useState<NonNullable<WorktreeMergeParams["strategy"]>>("merge");
  const [message, setMessage] = useState("");
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<unknown>();
  const log = useRpc("git/log", { threadId, base }, { gcTime: 0 }).data;
  const details = hasErrorCode(failure, "CONFLICT")
    ? (failure.details as { paths?: string[]; checkedOut?: string; reason?: string })
    : {};
  const into = details.checkedOut;

  async function submitMerge() {
    setBusy(true);
    try {
      const result = await rpc.call("git/worktree/merge", {
        threadId,
        strategy,
        into,
        message: message.trim() || undefined,
      });
      showUndoToast(`Merged ${thread.title} into ${result.branch}`, threadId, result.undoId);
      close();
    } catch (error) {
      setFailure(error);
      setBusy(false);
    }
  }

  function startUpdate() {
    close();
    selectThread(thread);
    return updateWorktree({ threadId, project }, "merge");
  }

  const footer = (
    <>
      <Button onClick={close}>Cancel</Button>
      {details.reason === "merge_conflict" && (
        <Button onClick={() => runAction(startUpdate)}>Update the worktree</Button>
      )}
      <Button variant="primary" busy={busy} onClick={() => void submitMerge()}>
        {into ? `Merge into ${into} instead` : "Merge"}
      </Button>
    </>
  );
  return (
    <Dialog title={`Merge ${thread.title} into ${base ?? "the project"}`} onClose={close} footer={footer}>
      {log && (
        <NameList
          heading={`${log.nextCursor ? "Over " : ""}${formatCount(log.commits.length, "commit")}`}
          names={log.commits.map(({ id, subject }) => `${id.slice(0, 7)} ${subject}`)}
        />
      )}
      <SegmentedControl label="Strategy" value={strategy} options={STRATEGIES} onChange={setStrategy} />
      <label className="field">
        Message (optional)
        <textarea
          spellCheck
          className="input"
          rows={3}
          value={message}
          onChange={(event) => setMessage(event.target.value)}
        />
      </label>
      {failure ? (
        <ErrorNotice error={failure} />
      ) : (
        <p className="muted">A conflict is found first, and leaves both trees as they are.</p>
      )}
      {details.paths && <NameList heading="Files in conflict" names={details.paths} />}
    </Dialog>
  );
}
