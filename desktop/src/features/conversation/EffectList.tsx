import { runWithForcePrompt, showUndoToast } from "@/frame";
import type { Turn, TurnChangesResult } from "@/generated/protocol";
import { hasErrorCode, invalidateQueries, rpc } from "@/rpc";
import { Badge, Button, confirmAction, runAction } from "@/ui";

async function restoreRef({ threadId, id: turnId }: Turn, ref: string, overwrite = false): Promise<void> {
  const params = { threadId, turnId, refs: [ref], overwrite };
  const result = await runWithForcePrompt((force) => rpc.call("turn/refs/restore", { ...params, force }));
  showUndoToast(`Restored ${result.refs[0]?.summary}. No file was changed.`, threadId, result.undoId);
  await invalidateQueries("turn/changes");
}

async function restoreRefWithPrompt(turn: Turn, ref: string): Promise<void> {
  try {
    await restoreRef(turn, ref);
  } catch (error) {
    if (!hasErrorCode(error, "FILE_CHANGED")) throw error;
    const isConfirmed = await confirmAction({
      title: "Restore it anyway?",
      body: `${ref} has changed since this Turn. Restoring it drops the later commits, which you can undo.`,
      action: "Restore",
      danger: true,
    });
    if (isConfirmed) await restoreRef(turn, ref, true);
  }
}

interface EffectListProps {
  turn: Turn;
  changes: TurnChangesResult;
  readOnly?: boolean;
  disabledReason?: string;
}

/** Lists what a Turn did that its diff does not show, with a button for each ref that can be restored. */
export function EffectList({ turn, changes: { effects }, readOnly, disabledReason }: EffectListProps) {
  if (!effects.length) return null;
  return (
    <div role="group" aria-label="Other effects">
      {effects.map(({ summary, ref, refState }) => (
        <p key={summary} className="row small conversation-uncaptured">
          <span className="grow">{summary}</span>
          {refState === "restored" && <Badge>Restored</Badge>}
          {ref && refState === "restorable" && !readOnly && (
            <Button
              small
              variant="ghost"
              aria-label={`Restore ${ref}`}
              disabled={Boolean(disabledReason)}
              title={disabledReason}
              onClick={() => runAction(() => restoreRefWithPrompt(turn, ref))}
            >
              Restore
            </Button>
          )}
        </p>
      ))}
    </div>
  );
}
