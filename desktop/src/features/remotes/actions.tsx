// Fetch, pull and push, with the confirmations that their errors call for.
import { showChanges } from "@/frame";
import { type BranchTarget, runBranchChange } from "@/frame/branchChanges";
import type { Commit, Finding, GitPullParams, GitPushParams, GitPushResult } from "@/generated/protocol";
import { createCancelledError, hasErrorCode, invalidateQueries, rpc, RpcFailure } from "@/rpc";
import { Button, confirmAction, Dialog, formatCount, showDialog, showToast } from "@/ui";
import { trackCommand } from "./progress";

/** The `details` of the errors of `git/push`. Each reason has only some. */
interface PushDetails {
  reason?: string;
  head: string;
  target: string;
  remoteCommit: string;
  commits: Commit[];
  commitCount: number;
  secrets: (Finding & { commit: string })[];
  secretCount: number;
}

export async function fetchRemotes(threadId: string): Promise<void> {
  const { remotes, changeCount } = await trackCommand(threadId, "fetch", (signal) =>
    rpc.call("git/fetch", { threadId }, signal),
  ).catch(rethrowWithOutput);
  const changes = changeCount ? formatCount(changeCount, "branch", "branches") : "no branch";
  showToast(`Fetched ${remotes.join(", ")}: ${changes} changed.`);
}

export async function pullBranch(target: BranchTarget, strategy?: GitPullParams["strategy"]): Promise<void> {
  const { threadId } = target;
  try {
    const { outcome } = await runBranchChange(target, "Pulling…", (force) =>
      trackCommand(threadId, "pull", (signal) => rpc.call("git/pull", { threadId, strategy, force }, signal)),
    );
    if (outcome === "stopped") showChanges({});
  } catch (error) {
    if (!hasErrorCode(error, "CONFLICT") || error.details.reason !== "branch_diverged")
      rethrowWithOutput(error);
    const chosenStrategy = await chooseStrategy(String(error.details.ref));
    if (chosenStrategy) await pullBranch(target, chosenStrategy);
  }
}

/** Pushes, and asks before overriding a refusal. Each answer covers only the commits that it was shown. */
export async function pushBranch(
  target: BranchTarget,
  params: Omit<GitPushParams, "threadId">,
): Promise<GitPushResult> {
  const { threadId } = target;
  try {
    const result = await trackCommand(threadId, "push", (signal) =>
      rpc.call("git/push", { threadId, ...params }, signal),
    );
    void invalidateQueries("pullRequest/read", { threadId });
    const name = `${result.remote}/${result.branch}`;
    showToast(result.outcome === "up_to_date" ? `${name} is up to date.` : `Pushed to ${name}.`);
    return result;
  } catch (error) {
    if (hasErrorCode(error, "CANCELLED"))
      showToast("The push was stopped. Fetch to see whether the remote had received it.", {
        tone: "warning",
      });
    if (!hasErrorCode(error, "CONFLICT")) rethrowWithOutput(error);
    const details = error.details as unknown as PushDetails;
    if (details.reason === "push_behind") {
      throw new RpcFailure(error.code, error.message, error.details, {
        label: "Pull",
        run: () => pullBranch(target),
      });
    }
    const isRewritten = details.reason === "push_rewritten";
    if (!isRewritten && details.reason !== "push_has_secrets") rethrowWithOutput(error);
    if (!(await (isRewritten ? confirmOverwrite(details) : confirmSecrets(details))))
      throw createCancelledError();
    const consent = isRewritten ? { overwrite: details.remoteCommit } : { allowSecrets: true };
    return pushBranch(target, { ...params, ...consent, expectedCommit: details.head });
  }
}

/** Throws `error`, with a button that shows git's output if it has any. */
function rethrowWithOutput(error: unknown): never {
  if (!(error instanceof RpcFailure) || error.action || !error.details.output) throw error;
  const showOutput = () =>
    showDialog((close) => (
      <Dialog title="Git’s output" size="wide" onClose={close}>
        <p>{error.message}</p>
        <pre className="output">{String(error.details.output)}</pre>
      </Dialog>
    ));
  throw new RpcFailure(error.code, error.message, error.details, {
    label: "Show the output",
    run: showOutput,
  });
}

function chooseStrategy(source: string): Promise<GitPullParams["strategy"]> {
  return showDialog<"merge" | "rebase">((close) => (
    <Dialog
      title={`This branch and ${source} have diverged`}
      onClose={() => close()}
      footer={
        <>
          <Button onClick={() => close()}>Cancel</Button>
          <Button onClick={() => close("rebase")}>Rebase</Button>
          <Button variant="primary" onClick={() => close("merge")}>
            Merge
          </Button>
        </>
      }
    >
      <p>Merge their commits into yours, or rebase yours onto theirs. You can undo either.</p>
    </Dialog>
  ));
}

function renderCommitRows(rows: [commit: string, text: string][], totalCount: number) {
  return (
    <ul className="remotes-commits">
      {rows.map(([commit, text], index) => (
        <li key={index}>
          <code>{commit.slice(0, 7)}</code> {text}
        </li>
      ))}
      {totalCount > rows.length && <li>and {(totalCount - rows.length).toLocaleString("en")} more</li>}
    </ul>
  );
}

function confirmOverwrite({ target, commits, commitCount }: PushDetails): Promise<boolean> {
  return confirmAction({
    title: `Replace ${target}?`,
    action: "Replace",
    danger: true,
    body: (
      <>
        <p>
          Your branch was rewritten. Pushing it removes {formatCount(commitCount, "commit")} from the remote:
        </p>
        {renderCommitRows(
          commits.map(({ id, subject, authorName }) => [id, `${subject} (${authorName})`]),
          commitCount,
        )}
        <p className="muted">If anyone pushes to it first, nothing is replaced.</p>
      </>
    ),
  });
}

function confirmSecrets({ secrets, secretCount }: PushDetails): Promise<boolean> {
  return confirmAction({
    title: "Push what looks like a secret?",
    action: "Push anyway",
    danger: true,
    body: (
      <>
        {renderCommitRows(
          secrets.map(({ commit, path, line, message }) => [commit, `${path}:${line} ${message}`]),
          secretCount,
        )}
        <p>Anyone who can read the remote can read these commits, even if a later one removes the secret.</p>
      </>
    ),
  });
}
