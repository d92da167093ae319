import { FileDiff, Undo2 } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { showChanges, useTabActive, useWorkspace, useWorkspaceChanged } from "@/frame";
import type { Turn, TurnFile } from "@/generated/protocol";
import { getErrorMessage, useRpc } from "@/rpc";
import { Badge, Button, formatCount, runAction } from "@/ui";
import { createLazyComponent } from "@/ui/lazyComponent";
import { EffectList } from "./EffectList";
import { FileLabel, NotCapturedNote } from "./fileLabels";

const TurnFindings = createLazyComponent<{ turnId: string }>(
  async () => (await import("../changes/findings/TurnFindings")).TurnFindings,
);

const MAX_VISIBLE_FILES = 6;
// Throttles refetching, because each read of a running Turn's changes takes a checkpoint.
const REFETCH_DELAY_MS = 1000;

const STATE_BADGES: Partial<Record<TurnFile["revertState"], ReactNode>> = {
  reverted: <Badge>Reverted</Badge>,
  partly_reverted: <Badge>Partly reverted</Badge>,
  conflicted: <Badge tone="danger">Conflict markers</Badge>,
};

export function TurnChanges({ turn }: { turn: Turn }) {
  const { threadId, trusted, busy } = useWorkspace();
  const turnId = turn.id;
  const { data, error, refetch } = useRpc("turn/changes", { threadId, turnId, limit: MAX_VISIBLE_FILES });
  const [stale, setStale] = useState(false);
  const isActive = useTabActive();

  // A revert and its undo both change the workspace. Other completed Turns are not read again.
  const hasRefState = data?.effects.some(({ refState }) => refState);
  const mayChange = !turn.completedAt || Boolean(turn.revertUndoId || data?.revertedCount || hasRefState);
  useWorkspaceChanged(() => mayChange && setStale(true));
  useEffect(() => {
    if (turn.revertUndoId) void refetch();
  }, [turn.revertUndoId, refetch]);
  const needsRefetch = stale || (turn.completedAt !== null && data?.checkpoint === "running");
  useEffect(() => {
    if (!needsRefetch || !isActive) return;
    const refetchChanges = () => {
      setStale(false);
      void refetch();
    };
    const timer = setTimeout(refetchChanges, turn.completedAt ? 0 : REFETCH_DELAY_MS);
    return () => clearTimeout(timer);
  }, [needsRefetch, isActive, turn.completedAt, refetch]);

  if (error) return <p className="small muted">Its changes cannot be read. {getErrorMessage(error)}</p>;
  if (!data) return null;
  if (!data.checkpoint) return <p className="small muted">No checkpoint is kept for this Turn.</p>;
  const disabledReason = !trusted
    ? "Trust the project first."
    : busy
      ? "Wait until the active Turn has ended."
      : undefined;
  const notes = (
    <>
      {data.overlaps.map(({ turnId, summary }) => (
        <p key={turnId} className="small conversation-uncaptured">
          {summary}
        </p>
      ))}
      <EffectList turn={turn} changes={data} disabledReason={disabledReason} />
      <NotCapturedNote changes={data} />
    </>
  );
  if (!data.revertState && !data.ignoredFiles.length) return notes;
  const isPartlyReverted = data.revertState === "partly_reverted";
  return (
    <section className="conversation-card conversation-changes" aria-label={`Changes of Turn ${turn.number}`}>
      <div className="row">
        <h3 className="truncate">
          {data.fileCount || !data.ignoredFiles.length
            ? formatCount(data.fileCount, "file")
            : formatCount(data.ignoredFiles.length, "ignored file")}{" "}
          changed
        </h3>
        {data.revertState && data.revertState !== "applied" && (
          <Badge tone="accent">{isPartlyReverted ? "Partly reverted" : "Reverted"}</Badge>
        )}
        <span className="grow" />
        <Button small variant="ghost" icon={FileDiff} onClick={() => showChanges({ turnId })}>
          Review
        </Button>
        <Button
          small
          variant="ghost"
          icon={Undo2}
          disabled={Boolean(disabledReason)}
          title={disabledReason}
          onClick={() => runAction(async () => (await import("./RevertDialog")).showRevertDialog(turn))}
        >
          Revert…
        </Button>
      </div>
      <div>
        {data.files.map((file) => (
          <button
            key={file.path}
            type="button"
            className="list-item"
            title={file.path}
            onClick={() => showChanges({ turnId, path: file.path })}
          >
            <FileLabel file={file} />
            {isPartlyReverted && STATE_BADGES[file.revertState]}
          </button>
        ))}
        {data.fileCount > data.files.length && (
          <button type="button" className="list-item muted" onClick={() => showChanges({ turnId })}>
            and {formatCount(data.fileCount - data.files.length, "more", "more")}
          </button>
        )}
      </div>
      {data.checkpoint !== "running" && data.revertState !== "reverted" && <TurnFindings turnId={turnId} />}
      {notes}
    </section>
  );
}
