import { GitCommitHorizontal } from "lucide-react";
import { useRef, useState } from "react";
import { useDraft } from "@/drafts";
import { showUndoToast, useCommands, useWorkspaceChanged } from "@/frame";
import type { FileDiff } from "@/generated/protocol";
import { rpc, useRpc } from "@/rpc";
import { Button, formatCount } from "@/ui";
import { createLazyComponent } from "@/ui/lazyComponent";
import { matchesShortcut } from "@/ui/shortcuts";
import { requireTrust, setStaged } from "../actions";
import { splitIntoBatches } from "../model/batches";
import { type BranchStatus, collectPaths, refreshLists } from "../model/liveQueries";
import { getAvailableActions, getStagedState, listConflictedPaths, useReview } from "../model/review";
import { formatShortRef } from "../model/source";
import { focusInPanel } from "../model/store";
import { CommitOutcome, type Outcome, toFailureOutcome } from "./CommitOutcome";
import { commitWithSecretCheck } from "./confirmSecrets";

const BranchMenu = createLazyComponent(
  async () => (await import("../branches/BranchMenu")).BranchMenu,
  () => <span className="changes-branch" />,
);

interface CommitBoxProps {
  branch?: BranchStatus;
  /** Every changed file, or none if the list is filtered or incomplete. Committed when nothing is staged. */
  allFiles: readonly FileDiff[];
}

/** Returns the user's message, or else the server's suggestion. */
function useCommitMessage(threadId: string) {
  const [draft, setDraft] = useDraft(threadId, "commit");
  const { data, refetch } = useRpc("git/commitMessage", { threadId });
  useWorkspaceChanged(({ git }) => void (git && refetch()));
  // The response whose suggestion the user has erased or committed.
  const [usedResult, setUsedResult] = useState<typeof data>();
  function setMessage(text: string) {
    setDraft(text || undefined);
    if (!text) setUsedResult(data);
  }
  return [draft ?? (data === usedResult ? undefined : data?.message) ?? "", setMessage] as const;
}

export function CommitBox({ branch, allFiles }: CommitBoxProps) {
  const review = useReview();
  const { threadId } = review;
  const [message, setMessage] = useCommitMessage(threadId);
  const [commitController, setCommitController] = useState<AbortController>();
  const [outcome, setOutcome] = useState<Outcome>({});
  const textareaRef = useRef<HTMLTextAreaElement>(null);

  const stagedEntries = [...review.status.values()].filter((entry) => getStagedState(entry) !== "none");
  const stagedCount = stagedEntries.length;
  const conflictCount = listConflictedPaths(review).length;
  const toStage =
    stagedCount || conflictCount || branch?.operation
      ? []
      : allFiles.filter((file) => getAvailableActions(review, file).staged && !file.nested);
  const canCommit =
    !!message.trim() && !conflictCount && (stagedCount > 0 || toStage.length > 0 || !!branch?.operation);

  // An error is about the state in which the commit was tried.
  const gitState = `${branch?.branch} ${branch?.operation} ${conflictCount}`;
  const [outcomeState, setOutcomeState] = useState(gitState);
  if (outcomeState !== gitState) {
    setOutcomeState(gitState);
    setOutcome({ hookPaths: outcome.hookPaths, hookUndoId: outcome.hookUndoId });
  }
  useCommands([
    {
      group: "Changes",
      title: "Write a commit message",
      icon: GitCommitHorizontal,
      keys: "m",
      run: () => focusInPanel(review.store, textareaRef.current),
    },
  ]);

  async function submitCommit() {
    if (!canCommit || commitController) return;
    const controller = new AbortController();
    setCommitController(controller);
    setOutcome({});
    try {
      if (!toStage.length) await requireTrust(review);
      const stageUndoIds = toStage.length ? await setStaged(review, toStage, true) : [];
      const paths = collectPaths([...stagedEntries, ...toStage]);
      const fitsRequest = splitIntoBatches(paths).length <= 1;
      const result = await commitWithSecretCheck(
        { threadId, message, expectedBranch: branch?.branch, expectedPaths: fitsRequest ? paths : undefined },
        controller.signal,
      );
      if (!result) {
        // Otherwise the declined secret would stay in the index after it is removed from the file.
        for (const undoId of stageUndoIds.reverse()) await rpc.call("undo/apply", { threadId, undoId });
        return;
      }
      const { commit, undoId, hookPaths, hookUndoId } = result;
      setMessage("");
      setOutcome({ hookPaths, hookUndoId });
      showUndoToast(`Committed ${formatShortRef(commit.id)}: ${commit.subject}`, threadId, undoId);
    } catch (error) {
      setOutcome(toFailureOutcome(error));
    } finally {
      setCommitController(undefined);
      void refreshLists(threadId);
    }
  }

  return (
    <form
      className="changes-commit-box"
      aria-label="Commit"
      onSubmit={(event) => {
        event.preventDefault();
        void submitCommit();
      }}
    >
      <CommitOutcome outcome={outcome} onChange={setOutcome} />
      {branch && (
        <div className="row muted small" title={branch.upstream ? `Tracks ${branch.upstream}` : undefined}>
          <BranchMenu branch={branch} />
          {branch.ahead > 0 && <span>{branch.ahead} ahead</span>}
          {branch.behind > 0 && <span>{branch.behind} behind</span>}
        </div>
      )}
      <textarea
        spellCheck
        ref={textareaRef}
        className="input"
        rows={Math.min(Math.max(message.split("\n").length, 2), 10)}
        aria-label="Commit message"
        placeholder="Commit message"
        readOnly={!!commitController}
        value={message}
        onChange={(event) => setMessage(event.target.value)}
        onKeyDown={(event) => matchesShortcut("mod+enter", event) && void submitCommit()}
      />
      <div className="row">
        <Button
          type="submit"
          variant="primary"
          className="grow"
          busy={!!commitController}
          disabled={!canCommit && !commitController}
        >
          {conflictCount
            ? `${formatCount(conflictCount, "file")} still in conflict`
            : stagedCount
              ? `Commit ${formatCount(stagedCount, "staged file")}`
              : toStage.length
                ? `Stage and commit ${formatCount(toStage.length, "file")}`
                : "Commit"}
        </Button>
        {commitController && <Button onClick={() => commitController.abort()}>Cancel</Button>}
      </div>
    </form>
  );
}
