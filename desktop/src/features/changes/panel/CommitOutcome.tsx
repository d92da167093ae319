import { X } from "lucide-react";
import { applyUndo } from "@/frame";
import type { GitCommitResult } from "@/generated/protocol";
import { getErrorMessage, hasErrorCode, RpcFailure } from "@/rpc";
import { Button, ErrorNotice, IconButton, NameList, runAction } from "@/ui";
import { useReview } from "../model/review";

/** What a commit attempt left to report: its error, its hooks' output, and the files that its hooks changed. */
export interface Outcome extends Partial<Pick<GitCommitResult, "output" | "hookPaths" | "hookUndoId">> {
  error?: { cause: unknown; summary?: string };
}

export function toFailureOutcome(error: unknown): Outcome {
  const { output, hookPaths, hookUndoId } = (error instanceof RpcFailure ? error.details : {}) as Outcome;
  // The server's message repeats `output` and names a CLI command for `hookUndoId`, after its first line.
  const message = getErrorMessage(error);
  const summary = output || hookUndoId ? message.split("\n")[0] : message;
  return {
    error: hasErrorCode(error, "CANCELLED") ? undefined : { cause: error, summary },
    output,
    hookPaths,
    hookUndoId,
  };
}

export function CommitOutcome({ outcome, onChange }: { outcome: Outcome; onChange(outcome: Outcome): void }) {
  const { threadId } = useReview();
  const { error, output, hookPaths = [], hookUndoId } = outcome;
  const dismissHookChanges = () => onChange({ error, output });
  const renderDismissButton = (dismiss: () => void) => (
    <IconButton small icon={X} label="Dismiss" onClick={dismiss} />
  );
  return (
    <>
      {error && (
        <ErrorNotice
          error={error.cause}
          action={renderDismissButton(() => onChange({ hookPaths, hookUndoId }))}
        >
          {error.summary}
        </ErrorNotice>
      )}
      {output && (
        <pre className="output" role="log" aria-label="Output of the commit" tabIndex={0}>
          {output}
        </pre>
      )}
      {hookUndoId && (
        <section className="changes-hook-changes" aria-label="Changes by hooks">
          <NameList heading="The commit’s hooks changed these files" names={hookPaths} />
          <div className="row">
            <Button
              small
              onClick={() => runAction(() => applyUndo(threadId, hookUndoId).then(dismissHookChanges))}
            >
              Undo the hooks’ changes
            </Button>
            <span className="grow" />
            {renderDismissButton(dismissHookChanges)}
          </div>
        </section>
      )}
    </>
  );
}
