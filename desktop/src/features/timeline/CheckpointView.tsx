import { ChevronRight, CircleCheck, History } from "lucide-react";
import { useState } from "react";
import { DiffView } from "@/diff/DiffView";
import { useTabActive, useWorkspace } from "@/frame";
import type { Checkpoint, FileDiff } from "@/generated/protocol";
import { useRpc } from "@/rpc";
import { Button, EmptyState, ErrorState, formatCount, IconButton, Loading } from "@/ui";
import { DiffStat, FileName, FileStatusLetter } from "../changes/fileControls";
import { collectPaths, useDiff } from "../changes/model/liveQueries";
import { formatShortRef } from "../changes/model/source";
import { formatCheckpointTime, formatCheckpointTitle } from "./checkpoints";
import { showRestoreDialog } from "./RestoreDialog";

const FILE_PAGE_SIZE = 100;
const EXPANDED_FILE_COUNT = 10;

export function CheckpointView({ checkpoint }: { checkpoint: Checkpoint }) {
  const { turnId, branch, head } = checkpoint;
  const isActive = useTabActive();
  const turn = useRpc("turn/read", { turnId: turnId ?? "" }, { enabled: !!turnId, staleTime: Infinity }).data
    ?.turn;
  const details = [
    formatCheckpointTime(checkpoint, { dateStyle: "medium", timeStyle: "medium" }),
    head && `${branch ? `${formatShortRef(branch)} at ` : ""}${formatShortRef(head)}`,
    turn && `Turn ${turn.number}: ${turn.prompt.slice(0, 200)}`,
  ];
  return (
    <section className="column grow" aria-label="Checkpoint">
      <header className="row timeline-heading">
        <div className="column grow">
          <h2 className="truncate">{formatCheckpointTitle(checkpoint)}</h2>
          <p className="small muted truncate">{details.filter(Boolean).join(" · ")}</p>
        </div>
        <RestoreButton checkpoint={checkpoint} />
      </header>
      {/* A mounted diff is read again at each change on disk. */}
      {isActive && <ChangesSinceCheckpoint checkpoint={checkpoint} />}
    </section>
  );
}

/** Opens the preview of restoring `file`, or else the whole checkpoint. */
function RestoreButton({ checkpoint, file }: { checkpoint: Checkpoint; file?: FileDiff }) {
  const { threadId, trusted, busy } = useWorkspace();
  const disabledReason = trusted
    ? busy && "Wait until the active Turn has ended."
    : "Trust the project first.";
  return (
    <Button
      small={!!file}
      variant={file ? "ghost" : "primary"}
      icon={History}
      aria-label={file && `Restore ${file.path}`}
      disabled={!!disabledReason}
      title={disabledReason || undefined}
      onClick={() => void showRestoreDialog(threadId, checkpoint, file && collectPaths([file]))}
    >
      Restore…
    </Button>
  );
}

function ChangesSinceCheckpoint({ checkpoint }: { checkpoint: Checkpoint }) {
  const { threadId } = useWorkspace();
  const { items, loading, hasMore, error, list } = useDiff(
    { threadId, checkpointId: checkpoint.id },
    undefined,
  );
  const [fileLimit, setFileLimit] = useState(FILE_PAGE_SIZE);
  const hint = "Restore… also previews the index and ignored files such as .env.";
  if (error)
    return <ErrorState error={error} title="The changes cannot be read" retry={() => list.refresh()} />;
  if (!items.length && loading) return <Loading />;
  if (!items.length)
    return (
      <EmptyState icon={CircleCheck} title="No changes to show since this checkpoint">
        {hint}
      </EmptyState>
    );

  function showMoreFiles(): void {
    setFileLimit(fileLimit + FILE_PAGE_SIZE);
    if (hasMore && fileLimit + FILE_PAGE_SIZE > items.length) void list.loadMore();
  }

  return (
    <div className="timeline-changes scroll grow">
      <p className="small muted">
        {hasMore || loading ? "At least " : ""}
        {formatCount(items.length, "file")} changed since this checkpoint. {hint}
      </p>
      {items.slice(0, fileLimit).map((file, index) => (
        <ChangedFile
          key={file.path}
          checkpoint={checkpoint}
          file={file}
          isOpenByDefault={index < EXPANDED_FILE_COUNT}
        />
      ))}
      {(hasMore || items.length > fileLimit) && (
        <Button small variant="ghost" onClick={showMoreFiles}>
          Show more files
        </Button>
      )}
    </div>
  );
}

interface ChangedFileProps {
  checkpoint: Checkpoint;
  file: FileDiff;
  isOpenByDefault: boolean;
}

function ChangedFile({ checkpoint, file, isOpenByDefault }: ChangedFileProps) {
  const [isOpen, setIsOpen] = useState(isOpenByDefault);
  const { path, originalPath, binary, notes, hunks } = file;
  const note = [originalPath && `It was ${originalPath}.`, binary && "This is a binary file.", ...notes]
    .filter(Boolean)
    .join(" ");
  return (
    <article className="timeline-file" aria-label={path}>
      <div className="row">
        <IconButton
          small
          icon={ChevronRight}
          label={`Changes of ${path}`}
          aria-expanded={isOpen}
          onClick={() => setIsOpen(!isOpen)}
        />
        <FileStatusLetter file={file} />
        <FileName path={path} />
        <DiffStat {...file} />
        <RestoreButton checkpoint={checkpoint} file={file} />
      </div>
      {isOpen && note && <p className="small muted">{note}</p>}
      {isOpen && hunks.length > 0 && <DiffView path={path} hunks={hunks} />}
    </article>
  );
}
