import { useState } from "react";
import { useDraft } from "@/drafts";
import type { BranchTarget } from "@/frame/branchChanges";
import type { PullRequestCreateResult, PullRequestDraftResult } from "@/generated/protocol";
import { hasErrorCode, queryClient, rpc, useRpc } from "@/rpc";
import { Button, copyText, Dialog, ErrorNotice, Link, Loading, Notice, showDialog, showToast } from "@/ui";
import { pushBranch } from "./actions";
import { CommandProgress } from "./CommandProgress";
import { useRemoteCommands } from "./progress";

const TITLE = "Open a pull request";

interface DialogProps {
  target: BranchTarget;
  close(): void;
}

export function showPullRequestDialog(target: BranchTarget): Promise<unknown> {
  return showDialog((close) => <PullRequestDialog target={target} close={close} />);
}

function PullRequestDialog({ target, close }: DialogProps) {
  const { threadId } = target;
  // Never from the cache: it states whether the tests are fresh.
  const { data: draft, error } = useRpc("pullRequest/draft", { threadId }, { gcTime: 0 });
  if (draft) return <PullRequestForm target={target} draft={draft} close={close} />;
  return (
    <Dialog title={TITLE} size="wide" onClose={close}>
      {error ? <ErrorNotice error={error} /> : <Loading label="Drafting the description…" />}
    </Dialog>
  );
}

function PullRequestForm({ target, draft, close }: DialogProps & { draft: PullRequestDraftResult }) {
  const { threadId } = target;
  const [editedTitle, setTitle] = useDraft(threadId, "pullRequest.title");
  const [editedBody, setBody] = useDraft(threadId, "pullRequest.body");
  const [title, body] = [editedTitle ?? draft.title, editedBody ?? draft.body];
  // An edit that was saved earlier may describe other commits or test runs.
  const [hasEditedHere, setHasEditedHere] = useState(false);
  const [isDraft, setIsDraft] = useState(false);
  const [isBusy, setIsBusy] = useState(false);
  const [failure, setFailure] = useState<unknown>();
  const [comparePage, setComparePage] = useState<PullRequestCreateResult>();
  const command = useRemoteCommands((commands) => commands[threadId]);

  function editBody(text: string) {
    if (editedBody === undefined) setHasEditedHere(true);
    setBody(text);
  }

  function discardEdits() {
    setTitle(undefined);
    setBody(undefined);
  }

  async function submitPullRequest() {
    setIsBusy(true);
    setFailure(undefined);
    try {
      const expected = { expectedCommit: draft.head };
      if (draft.needsPush) await pushBranch(target, { ...expected, expectedBranch: draft.branch });
      const result = await rpc.call("pullRequest/create", {
        threadId,
        ...expected,
        title,
        body,
        draft: isDraft,
      });
      const openPage = () => rpc.transport?.openLink(result.url);
      if (result.created) {
        discardEdits();
        // An invalidation would keep a first read that the push started, from before the pull request existed.
        void queryClient.resetQueries({ queryKey: ["pullRequest/read", { threadId }] });
        showToast("The pull request is open.", { action: { label: "Show it", run: openPage } });
        close();
      } else {
        setComparePage(result);
        openPage();
      }
    } catch (error) {
      if (!hasErrorCode(error, "CANCELLED")) setFailure(error);
    }
    setIsBusy(false);
  }

  const action = draft.method === "gh" ? "create" : "continue in the browser";
  const footer = (
    <>
      {command && <CommandProgress command={command} />}
      <span className="grow" />
      {!command && <Button onClick={close}>{comparePage ? "Done" : "Cancel"}</Button>}
      <Button
        variant="primary"
        busy={isBusy}
        disabled={!title.trim()}
        onClick={() => void submitPullRequest()}
      >
        {draft.needsPush ? `Push and ${action}` : action[0]!.toUpperCase() + action.slice(1)}
      </Button>
    </>
  );
  return (
    <Dialog title={TITLE} size="wide" onClose={close} footer={footer}>
      <p className="muted">
        From <code>{draft.branch}</code> into <code>{draft.base}</code> of {draft.repository}.
      </p>
      {draft.hasUncommittedChanges && (
        <Notice tone="warning">Your uncommitted changes are not part of it.</Notice>
      )}
      {editedBody !== undefined && !hasEditedHere && (
        <Notice
          action={
            <Button small onClick={discardEdits}>
              Draft it again
            </Button>
          }
        >
          This is the text that you edited earlier. Its commits and test results may be out of date.
        </Notice>
      )}
      <label className="field">
        Title
        <input
          className="input"
          spellCheck
          maxLength={256}
          value={title}
          onChange={(event) => setTitle(event.target.value)}
        />
      </label>
      <label className="field">
        Description
        <textarea
          className="input remotes-body"
          spellCheck
          value={body}
          onChange={(event) => editBody(event.target.value)}
        />
      </label>
      <div className="row">
        {draft.method === "gh" && (
          <label className="row">
            <input type="checkbox" checked={isDraft} onChange={(event) => setIsDraft(event.target.checked)} />
            Not ready for review
          </label>
        )}
        <span className="grow" />
        {draft.prompts && (
          <Button
            small
            disabled={body.includes(draft.prompts)}
            onClick={() => editBody(body + draft.prompts)}
          >
            Add the prompts
          </Button>
        )}
      </div>
      {comparePage && (
        <Notice
          action={
            !comparePage.includesBody && (
              <Button small onClick={() => void copyText(body)}>
                Copy the description
              </Button>
            )
          }
        >
          Finish on <Link href={comparePage.url}>the host’s page</Link>.
          {!comparePage.includesBody && " It cannot be given the description, so paste that there."}
        </Notice>
      )}
      {Boolean(failure) && <ErrorNotice error={failure} />}
    </Dialog>
  );
}
