import { useState } from "react";
import { runWithForcePrompt, showUndoToast } from "@/frame";
import type { Checkpoint, CheckpointRestoreResult, RestoredFile } from "@/generated/protocol";
import { invalidateQueries, rpc, useRpc } from "@/rpc";
import { Badge, Button, Dialog, formatCount, Loading, ErrorNotice, Notice, showDialog } from "@/ui";
import { FileName } from "../changes/fileControls";
import { formatCheckpointTime, formatCheckpointTitle } from "./checkpoints";

const ROW_PAGE_SIZE = 200;
const ACTION_LABELS: Record<RestoredFile["action"], string> = {
  created: "Recreate",
  overwritten: "Overwrite",
  deleted: "Delete",
};

/** Previews restoring `paths`, or else everything, from `checkpoint`, and restores what the user confirms. */
export function showRestoreDialog(
  threadId: string,
  checkpoint: Checkpoint,
  paths?: string[],
): Promise<unknown> {
  return showDialog((close) => (
    <RestoreDialog threadId={threadId} checkpoint={checkpoint} paths={paths} close={close} />
  ));
}

function formatRestoreCounts({ pathCount, indexPathCount }: CheckpointRestoreResult): string {
  return pathCount ? formatCount(pathCount, "file") : `the staging of ${formatCount(indexPathCount, "file")}`;
}

interface RestoreRow {
  path: string;
  label: string;
  isIgnored?: boolean;
  /** The file is restored only if it is named, so it starts unselected. */
  isOptional?: boolean;
}

function buildRows({ files, indexPaths, notices }: CheckpointRestoreResult): RestoreRow[] {
  const filePaths = new Set(files.map(({ path }) => path));
  const skippedPaths = notices.flatMap(({ kind, paths }) => (kind === "ignored_skipped" ? paths : []));
  return [
    ...files.map(({ path, action, ignored }) => ({ path, label: ACTION_LABELS[action], isIgnored: ignored })),
    ...indexPaths.filter((path) => !filePaths.has(path)).map((path) => ({ path, label: "Staging only" })),
    ...skippedPaths.map((path) => ({ path, label: "Overwrite", isIgnored: true, isOptional: true })),
  ];
}

interface RestoreDialogProps {
  threadId: string;
  checkpoint: Checkpoint;
  paths: string[] | undefined;
  close(): void;
}

function RestoreDialog({ threadId, checkpoint, paths, close }: RestoreDialogProps) {
  // Undefined until the user changes a checkbox, which keeps files that a truncated preview does not list.
  const [selectedPaths, setSelectedPaths] = useState<string[]>();
  const [rowLimit, setRowLimit] = useState(ROW_PAGE_SIZE);
  const [isRestoring, setIsRestoring] = useState(false);
  const [failure, setFailure] = useState<unknown>();

  const target = { threadId, checkpointId: checkpoint.id };
  const params = { ...target, paths: selectedPaths ?? paths };
  const isEmptySelection = selectedPaths?.length === 0;
  const fullPreview = useRpc("checkpoint/restore", { ...target, paths, dryRun: true }, { gcTime: 0 });
  const preview = useRpc(
    "checkpoint/restore",
    { ...params, dryRun: true },
    { gcTime: 0, enabled: !isEmptySelection },
  );
  const plan = preview.error || isEmptySelection ? undefined : preview.data;
  const hasWork = !!plan && plan.pathCount + plan.indexPathCount > 0;
  const problem = failure ?? preview.error;

  const rows = fullPreview.data ? buildRows(fullPreview.data) : [];
  const requiredPaths = rows.filter(({ isOptional }) => !isOptional).map(({ path }) => path);
  const includedPaths = new Set(selectedPaths ?? requiredPaths);
  const unlistedCount = fullPreview.data ? fullPreview.data.pathCount - fullPreview.data.files.length : 0;

  function selectPaths(newPaths: string[] | undefined): void {
    setSelectedPaths(newPaths);
    setFailure(undefined);
  }

  async function submitRestore(expectedRevision: string): Promise<void> {
    setIsRestoring(true);
    try {
      const result = await runWithForcePrompt((force) =>
        rpc.call("checkpoint/restore", { ...params, expectedRevision, force }),
      );
      showUndoToast(`Restored ${formatRestoreCounts(result)}`, threadId, result.undoId);
      void invalidateQueries("checkpoint/list");
      close();
    } catch (error) {
      setFailure(error);
      setIsRestoring(false);
      void invalidateQueries("checkpoint/restore");
    }
  }

  const footer = (
    <>
      <span className="grow muted">You can undo a restore.</span>
      <Button onClick={close}>Cancel</Button>
      <Button
        variant="primary"
        busy={isRestoring || preview.isFetching}
        disabled={!hasWork}
        onClick={() => plan && void submitRestore(plan.revision)}
      >
        {hasWork ? `Restore ${formatRestoreCounts(plan)}` : "Restore"}
      </Button>
    </>
  );
  return (
    <Dialog title="Restore a checkpoint" size="wide" onClose={close} footer={footer}>
      <p>
        <strong>{formatCheckpointTitle(checkpoint)}</strong>,{" "}
        {formatCheckpointTime(checkpoint, { dateStyle: "medium", timeStyle: "medium" })}. Later edits to the
        selected files are replaced, your own included.
      </p>
      {Boolean(problem) && <ErrorNotice error={problem} />}
      {plan?.notices.map(({ kind, summary }) => (
        <Notice key={kind} tone="warning">
          {summary}
        </Notice>
      ))}
      {fullPreview.isPending && <Loading />}
      {fullPreview.data && !rows.length && <p className="muted">There is nothing to restore.</p>}
      {rows.length > 0 && (
        <div className="timeline-restore">
          {requiredPaths.length > 1 && (
            <label className="row muted">
              <input
                type="checkbox"
                checked={requiredPaths.every((path) => includedPaths.has(path))}
                onChange={({ target }) => selectPaths(target.checked ? undefined : [])}
              />
              All files
            </label>
          )}
          {rows.slice(0, rowLimit).map(({ path, label, isIgnored }) => (
            <label key={path} className="row" title={path}>
              <input
                type="checkbox"
                aria-label={path}
                checked={includedPaths.has(path)}
                onChange={({ target }) =>
                  selectPaths(
                    target.checked
                      ? [...includedPaths, path]
                      : [...includedPaths].filter((other) => other !== path),
                  )
                }
              />
              <FileName path={path} />
              {isIgnored && <Badge>Ignored</Badge>}
              <span className="small muted">{includedPaths.has(path) ? label : "Stays"}</span>
            </label>
          ))}
        </div>
      )}
      {rows.length > rowLimit && (
        <Button small variant="ghost" onClick={() => setRowLimit(rowLimit + ROW_PAGE_SIZE)}>
          Show more ({formatCount(rows.length - rowLimit, "file")} left)
        </Button>
      )}
      {unlistedCount > 0 && (
        <p className="small">
          The list omits {formatCount(unlistedCount, "file")}, which{" "}
          {selectedPaths ? "this selection leaves out" : "the restore includes"}.
        </p>
      )}
      {plan && plan.indexPathCount > 0 && (
        <p className="small">The staging of {formatCount(plan.indexPathCount, "file")} is restored.</p>
      )}
    </Dialog>
  );
}
