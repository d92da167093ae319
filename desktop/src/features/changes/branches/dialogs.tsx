import { Command as List } from "cmdk";
import { GitBranch, GitBranchPlus } from "lucide-react";
import { useState } from "react";
import { showUndoToast } from "@/frame";
import type { Commit } from "@/generated/protocol";
import { rpc, useRpc } from "@/rpc";
import { Button, Dialog, ErrorNotice, NameList, showDialog, showToast } from "@/ui";
import { requireTrust } from "../actions";
import { splitIntoBatches } from "../model/batches";
import { collectPaths } from "../model/liveQueries";
import { getStagedState, type ReviewState } from "../model/review";
import { formatShortRef } from "../model/source";
import { commitWithSecretCheck } from "../panel/confirmSecrets";

interface BranchPickerProps {
  threadId: string;
  current: string | null;
  close(choice?: { name: string; create: boolean }): void;
}

export function BranchPicker({ threadId, current, close }: BranchPickerProps) {
  const [query, setQuery] = useState("");
  const inputText = query.trim();
  const refs = useRpc("git/refs", { threadId }, { gcTime: 0 }).data?.refs;
  const matches = refs?.filter(
    (ref) => ref !== current && !ref.endsWith("/HEAD") && ref.toLowerCase().includes(inputText.toLowerCase()),
  );
  return (
    <Dialog title="Switch branch" size="palette" onClose={() => close()}>
      <List label="Branch" shouldFilter={false} loop>
        <List.Input placeholder="A branch, or a name for a new one" value={query} onValueChange={setQuery} />
        <List.List>
          <List.Empty>{refs ? "There is no other branch like that." : "Loading…"}</List.Empty>
          {matches?.map((name) => (
            <List.Item key={name} value={name} onSelect={() => close({ name, create: false })}>
              <GitBranch aria-hidden />
              <span className="truncate">{name}</span>
            </List.Item>
          ))}
          {inputText && refs && !refs.includes(inputText) && (
            <List.Item value=":create" onSelect={() => close({ name: inputText, create: true })}>
              <GitBranchPlus aria-hidden />
              <span className="truncate">Create the branch {inputText}</span>
            </List.Item>
          )}
        </List.List>
      </List>
    </Dialog>
  );
}

export async function amendCommit(review: ReviewState): Promise<void> {
  await requireTrust(review);
  const [commit] = (await rpc.call("git/log", { threadId: review.threadId, limit: 1 })).commits;
  if (commit)
    await showDialog((close) => <AmendDialog review={review} commit={commit} close={() => close()} />);
  else showToast("There is no commit to amend yet.", { tone: "warning" });
}

// The server truncates a longer body, so saving an edit of it would drop its end.
const MAX_EDITABLE_BODY_CHARS = 9_900;

function AmendDialog({ review, commit, close }: { review: ReviewState; commit: Commit; close(): void }) {
  const { threadId } = review;
  const originalMessage = `${commit.subject}\n\n${commit.body}`.trim();
  const [message, setMessage] = useState(originalMessage);
  const [controller, setController] = useState<AbortController>();
  const [failure, setFailure] = useState<unknown>();
  const stagedEntries = [...review.status.values()].filter((entry) => getStagedState(entry) !== "none");
  const isReworded = message.trim() !== originalMessage;

  async function submitAmend() {
    const requestController = new AbortController();
    setController(requestController);
    const paths = collectPaths(stagedEntries);
    const params = {
      threadId,
      amend: true,
      message: isReworded ? message : undefined,
      expectedHead: commit.id,
      expectedPaths: splitIntoBatches(paths).length <= 1 ? paths : undefined,
    };
    try {
      const result = await commitWithSecretCheck(params, requestController.signal);
      if (!result) return;
      const { id, subject } = result.commit;
      if (result.hookUndoId)
        showUndoToast(`The hooks changed ${result.hookPaths.join(", ")}`, threadId, result.hookUndoId);
      showUndoToast(`Amended ${formatShortRef(id)}: ${subject}`, threadId, result.undoId);
      close();
    } catch (error) {
      setFailure(error);
    } finally {
      setController(undefined);
    }
  }

  function cancelAmend() {
    controller?.abort();
    close();
  }
  const canAmend = !!message.trim() && (isReworded || stagedEntries.length > 0);
  const footer = (
    <>
      <Button onClick={cancelAmend}>Cancel</Button>
      <Button variant="primary" busy={!!controller} disabled={!canAmend} onClick={() => void submitAmend()}>
        Amend
      </Button>
    </>
  );
  return (
    <Dialog title={`Amend ${formatShortRef(commit.id)}`} onClose={cancelAmend} footer={footer}>
      <label className="field">
        Message
        <textarea
          spellCheck
          className="input"
          rows={5}
          readOnly={!!controller || commit.body.length > MAX_EDITABLE_BODY_CHARS}
          value={message}
          onChange={(event) => setMessage(event.target.value)}
        />
      </label>
      {stagedEntries.length ? (
        <NameList heading="Staged changes that it gains" names={stagedEntries.map(({ path }) => path)} />
      ) : (
        <p className="muted">Nothing is staged, so only the message changes.</p>
      )}
      {!!failure && <ErrorNotice error={failure} />}
    </Dialog>
  );
}
