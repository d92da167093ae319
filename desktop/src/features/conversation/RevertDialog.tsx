import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { runWithForcePrompt, showUndoToast } from "@/frame";
import type { IgnoredFile, Turn, TurnChangesResult, TurnFile, TurnRevertResult } from "@/generated/protocol";
import { hasErrorCode, rpc, useRpc } from "@/rpc";
import {
  Badge,
  Button,
  Dialog,
  ErrorState,
  formatCount,
  Loading,
  ErrorNotice,
  Notice,
  showDialog,
} from "@/ui";
import { EffectList } from "./EffectList";
import { NotCapturedNote } from "./fileLabels";
import { IgnoredFileRow, RevertFileRow } from "./RevertRows";

const ROW_PAGE_SIZE = 200;
const ACTION_LABELS: Partial<Record<TurnFile["status"], string>> = {
  added: "Delete",
  deleted: "Restore",
  renamed: "Move back",
};

const OUTCOME_BADGES: Partial<Record<TurnRevertResult["files"][number]["outcome"], ReactNode>> = {
  merged: <Badge tone="accent">Later edits stay</Badge>,
  partly_reverted: <Badge tone="accent">Selected hunks</Badge>,
  conflicted: <Badge tone="danger">Conflict markers</Badge>,
  skipped: <Badge tone="warning">Stays: changed since</Badge>,
  protected: <Badge tone="warning">Stays: may be the only copy</Badge>,
  already_reverted: "Already reverted",
};

/** Formats what `result` does, for a button if it is a dry run's. Returns "" if it changes nothing. */
function formatRevert(result: TurnRevertResult, isDone: boolean): string {
  const { fileCount, indexPathCount, conflictCount, pathCount, files } = result;
  const [revert, mark] = isDone ? ["Reverted", "left"] : ["Revert", "leave"];
  const part = files.some(({ outcome }) => outcome === "partly_reverted") ? "part of " : "";
  const text = [
    fileCount && `${revert} ${part}${formatCount(fileCount, "file")}`,
    !fileCount && indexPathCount && `${revert} the staging of ${formatCount(indexPathCount, "file")}`,
    pathCount && conflictCount && `${mark} conflict markers in ${formatCount(conflictCount, "file")}`,
  ]
    .filter(Boolean)
    .join(" and ");
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function showRevertDialog(turn: Turn): Promise<unknown> {
  return showDialog((close) => <RevertDialog turn={turn} close={close} />);
}

async function fetchAllChanges(turn: Turn, signal: AbortSignal): Promise<TurnChangesResult> {
  const params = { threadId: turn.threadId, turnId: turn.id, limit: 5000 };
  const changes = await rpc.call("turn/changes", params, signal);
  const { nextCursor: cursor } = changes;
  for await (const page of cursor ? rpc.iterPages("turn/changes", { ...params, cursor }, signal) : [])
    changes.files.push(...page.files);
  return changes;
}

interface RevertProps {
  turn: Turn;
  close(): void;
}

function RevertDialog({ turn, close }: RevertProps) {
  const { data, error, refetch } = useQuery({
    queryKey: ["all turn changes", turn.id],
    queryFn: ({ signal }) => fetchAllChanges(turn, signal),
    gcTime: 0,
  });
  if (data) return <RevertPreview turn={turn} changes={data} close={close} />;
  return (
    <Dialog title={`Revert Turn ${turn.number}`} size="wide" onClose={close}>
      {error ? <ErrorState error={error} retry={refetch} /> : <Loading />}
    </Dialog>
  );
}

function RevertPreview({ turn, changes, close }: RevertProps & { changes: TurnChangesResult }) {
  const defaultIgnoredFiles = changes.ignoredFiles.filter(({ revertedByDefault }) => revertedByDefault);
  const allPaths = [...changes.files, ...defaultIgnoredFiles].map(({ path }) => path);
  const recovered = changes.checkpoint === "recovered";
  const [excludedPaths, setExcludedPaths] = useState(() => new Set(recovered ? allPaths : []));
  // The ignored files that a revert restores only by name.
  const [namedPaths, setNamedPaths] = useState<string[]>([]);
  // A file that has no entry is reverted whole.
  const [hunksByPath, setHunksByPath] = useState(new Map<string, number[]>());
  const [writeMarkers, setWriteMarkers] = useState(false);
  const [excludedConflicts, setExcludedConflicts] = useState<string[]>([]);
  const [rowLimit, setRowLimit] = useState(ROW_PAGE_SIZE);
  const [overwrite, setOverwrite] = useState(false);
  const [reverting, setReverting] = useState(false);
  const [failure, setFailure] = useState<unknown>();

  const includedPaths = allPaths.filter((path) => !excludedPaths.has(path));
  const hunks = [...hunksByPath].flatMap(([path, indexes]) => indexes.map((index) => ({ path, index })));
  const params = {
    threadId: turn.threadId,
    turnId: turn.id,
    paths: [...(recovered ? includedPaths : ["."]), ...namedPaths],
    excludedPaths: recovered ? [] : [...excludedPaths],
    hunks: hunks.length ? hunks : null,
    onConflict: writeMarkers ? ("markers" as const) : ("fail" as const),
    overwrite,
  };
  const preview = useRpc("turn/revert", { ...params, dryRun: true }, { gcTime: 0 });
  const conflicts = hasErrorCode(preview.error, "CONFLICT")
    ? ((preview.error.details.paths ?? []) as string[])
    : [];
  const outcomes = new Map(preview.data?.files.map(({ path, outcome }) => [path, outcome]));
  const conflictingPaths = new Set([...conflicts, ...excludedConflicts]);
  const plan = preview.error ? undefined : preview.data;
  const planLabel = plan && formatRevert(plan, false);
  const sharedPaths = changes.files.filter(({ shared }) => shared).map(({ path }) => path);
  const canOverwrite =
    changes.files.some(({ revertState }) => revertState === "protected") ||
    [...outcomes.values()].includes("protected") ||
    namedPaths.some((path) => outcomes.get(path) === "skipped") ||
    (conflicts.length > 0 && changes.effects.some(({ kind }) => kind === "end_not_captured"));
  const hiddenRowCount = changes.files.length + changes.ignoredFiles.length - rowLimit;
  const problem = failure ?? (conflicts.length ? undefined : preview.error);

  function setIncluded(paths: string[], included: boolean): void {
    const pathSet = new Set(paths);
    setExcludedPaths(
      new Set(
        included ? [...excludedPaths].filter((path) => !pathSet.has(path)) : [...excludedPaths, ...paths],
      ),
    );
    setHunksByPath(new Map([...hunksByPath].filter(([path]) => !pathSet.has(path))));
    setFailure(undefined);
  }

  function selectHunks(path: string, indexes: number[], hunkCount: number): void {
    setIncluded([path], indexes.length > 0);
    if (indexes.length > 0 && indexes.length < hunkCount)
      setHunksByPath(new Map(hunksByPath).set(path, indexes));
  }

  function setIgnoredIncluded({ path, revertedByDefault }: IgnoredFile, included: boolean): void {
    if (revertedByDefault) setIncluded([path], included);
    else setNamedPaths(included ? [...namedPaths, path] : namedPaths.filter((named) => named !== path));
  }

  async function submitRevert(): Promise<void> {
    setReverting(true);
    try {
      const result = await runWithForcePrompt((force) => rpc.call("turn/revert", { ...params, force }));
      const summary = formatRevert(result, true) || "Reverted nothing";
      showUndoToast(`${summary} of Turn ${turn.number}`, turn.threadId, result.undoId);
      close();
    } catch (error) {
      setFailure(error);
      setReverting(false);
      void preview.refetch();
    }
  }

  function renderFileStatus({ path, status, revertState }: TurnFile) {
    const outcome = plan && outcomes.get(path);
    if (conflictingPaths.has(path) && !outcome) return <Badge tone="danger">Conflict</Badge>;
    if (excludedPaths.has(path)) return "Stays";
    // The preview's outcomes may be truncated, or missing after a conflict.
    if (!outcome && revertState === "reverted") return OUTCOME_BADGES.already_reverted;
    if (!outcome && revertState === "protected" && !overwrite) return OUTCOME_BADGES.protected;
    return (outcome && OUTCOME_BADGES[outcome]) ?? ACTION_LABELS[status] ?? "Revert";
  }

  function renderIgnoredFile(file: IgnoredFile) {
    const { path, revertedByDefault } = file;
    const included = revertedByDefault ? !excludedPaths.has(path) : namedPaths.includes(path);
    const outcome = outcomes.get(path);
    return (
      <IgnoredFileRow key={path} file={file} included={included} setIncluded={setIgnoredIncluded}>
        {(outcome && OUTCOME_BADGES[outcome]) ?? (included || outcome ? "Restore" : "Stays")}
      </IgnoredFileRow>
    );
  }

  const footer = (
    <>
      <span className="grow muted">You can undo a revert.</span>
      <Button onClick={close}>Cancel</Button>
      <Button
        variant="primary"
        busy={reverting || preview.isFetching}
        disabled={!planLabel}
        onClick={() => void submitRevert()}
      >
        {planLabel || "Revert"}
      </Button>
    </>
  );
  const excludeConflicts = () => {
    setExcludedConflicts([...conflictingPaths]);
    setIncluded(conflicts, false);
  };
  return (
    <Dialog title={`Revert Turn ${turn.number}`} size="wide" onClose={close} footer={footer}>
      <p className="muted">
        Edits from before and after this Turn stay. Whatever was edited while it ran counts as its own, so
        leave out files that were yours.
      </p>
      {recovered && (
        <Notice tone="warning">
          This Turn’s end was not recorded, so the list may hold later edits. Choose each file to revert.
        </Notice>
      )}
      {conflicts.length > 0 && (
        <Notice
          tone="danger"
          action={
            <>
              <Button small onClick={excludeConflicts}>
                Leave {conflicts.length > 1 ? "them" : "it"} out
              </Button>
              <Button small onClick={() => setWriteMarkers(true)}>
                Write conflict markers
              </Button>
            </>
          }
        >
          Later edits overlap this Turn’s in {formatCount(conflicts.length, "file")}.
        </Notice>
      )}
      {Boolean(problem) && <ErrorNotice error={problem} />}
      {plan?.notices.map(({ kind, summary }) => (
        <Notice
          key={summary}
          tone="warning"
          action={
            kind === "overlap" && (
              <Button small onClick={() => setIncluded(sharedPaths, false)}>
                Leave shared files out
              </Button>
            )
          }
        >
          {summary}
        </Notice>
      ))}
      <div className="conversation-revert">
        <label className="row muted">
          <input
            type="checkbox"
            checked={!excludedPaths.size}
            ref={(checkbox) =>
              void (checkbox && (checkbox.indeterminate = excludedPaths.size > 0 && includedPaths.length > 0))
            }
            onChange={(event) => setIncluded(allPaths, event.target.checked)}
          />
          All files
        </label>
        {changes.files.slice(0, rowLimit).map((file) => (
          <RevertFileRow
            key={file.path}
            turn={turn}
            file={file}
            included={!excludedPaths.has(file.path)}
            selectedHunks={hunksByPath.get(file.path)}
            setIncluded={setIncluded}
            selectHunks={selectHunks}
          >
            {renderFileStatus(file)}
          </RevertFileRow>
        ))}
        {changes.ignoredFiles.slice(0, Math.max(0, rowLimit - changes.files.length)).map(renderIgnoredFile)}
      </div>
      {hiddenRowCount > 0 && (
        <Button small variant="ghost" onClick={() => setRowLimit(rowLimit + ROW_PAGE_SIZE)}>
          Show more ({formatCount(hiddenRowCount, "file")} left)
        </Button>
      )}
      {(canOverwrite || overwrite) && (
        <label className="row">
          <input
            type="checkbox"
            checked={overwrite}
            onChange={(event) => setOverwrite(event.target.checked)}
          />
          Also revert files whose content may be the only copy
        </label>
      )}
      {plan && plan.indexPathCount > 0 && (
        <p className="small">The Turn’s staging of {formatCount(plan.indexPathCount, "file")} is reverted.</p>
      )}
      <EffectList turn={turn} changes={changes} readOnly />
      <NotCapturedNote changes={changes} />
    </Dialog>
  );
}
