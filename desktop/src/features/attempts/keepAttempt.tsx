import { selectThread, showUndoToast } from "@/frame";
import type { AttemptKeepResult, Thread } from "@/generated/protocol";
import { rpc } from "@/rpc";
import { confirmAction, formatCount, NameList, runWithProgress, showToast } from "@/ui";

function isActive({ status }: Thread): boolean {
  return status === "running" || status === "waiting";
}

function listTitles(threads: Thread[]): string[] {
  return threads.map(({ title }) => title);
}

function confirmClean(kept: Thread, others: Thread[]): Promise<boolean> {
  const running = others.filter(isActive);
  const body = (
    <>
      <NameList heading="Worktrees to remove" names={listTitles(others)} limit={Infinity} />
      {running.length > 0 && (
        <NameList heading="Still running, and will be stopped" names={listTitles(running)} />
      )}
      <p className="muted">
        Their Threads are archived, and a branch with commits stays. Undo brings the worktrees back,
        uncommitted files included.
      </p>
    </>
  );
  const action = `${running.length ? "Stop and remove" : "Remove"} ${formatCount(others.length, "worktree")}`;
  return confirmAction({ title: `Keep ${kept.title}?`, body, action });
}

/** Asks for confirmation, then cleans `others` and selects `kept`. Returns the attempts that were not cleaned. */
export async function keepAttempt(
  kept: Thread,
  others: Thread[],
): Promise<AttemptKeepResult["skipped"] | undefined> {
  if (!(await confirmClean(kept, others))) return undefined;
  const requestKeep = (threads: Thread[], force: boolean) =>
    runWithProgress(
      "Removing worktrees…",
      rpc.call("attempt/keep", {
        threadId: kept.id,
        otherThreadIds: threads.map(({ id }) => id),
        stopRunning: others.some(isActive),
        force,
      }),
    );
  const { cleaned, skipped } = await requestKeep(others, false);
  const oversized = skipped.filter(({ error }) => error.reason === "backup_too_large");
  let remaining = skipped;
  try {
    const body = oversized.map(({ thread, error }) => (
      <p key={thread.id}>
        <strong>{thread.title}:</strong> {error.message.replace(/ Nothing was changed\..*/, "")}
      </p>
    ));
    const title = "Undo could not bring these files back";
    if (
      oversized.length &&
      (await confirmAction({ title, body, action: "Remove them anyway", danger: true }))
    ) {
      const forced = await requestKeep(
        oversized.map(({ thread }) => thread),
        true,
      );
      cleaned.push(...forced.cleaned);
      remaining = [...skipped.filter((attempt) => !oversized.includes(attempt)), ...forced.skipped];
    }
  } finally {
    selectThread(kept);
    const message = `Kept ${kept.title}, and removed ${formatCount(cleaned.length, "worktree")}`;
    if (cleaned.length) showUndoToast(message, kept.id, ...cleaned.map(({ undoId }) => undoId));
  }
  const lostPaths = cleaned.flatMap(({ notKept }) => notKept);
  if (lostPaths.length) showToast(`Undo cannot bring back ${lostPaths.join(", ")}`, { tone: "warning" });
  return remaining;
}
