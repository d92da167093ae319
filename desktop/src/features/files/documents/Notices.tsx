import { useWorkspace } from "@/frame";
import { getErrorMessage } from "@/rpc";
import { Button, ErrorNotice, formatBytes, Notice, runAction, showErrorToast } from "@/ui";
import type { WorkspaceFileState } from "../workspaceFileState";
import { discardDraft, mergeDiskChanges, overwriteDiskVersion, promptGoToLine, saveCopy } from "./actions";
import { type Document, hasDiskConflict } from "./document";

interface Props {
  fileState: WorkspaceFileState;
  document: Document;
}

export function Notices({ fileState, document }: Props) {
  return (
    <>
      {Boolean(document.failure) && (
        <ErrorNotice error={document.failure}>
          <strong>Not saved.</strong> {getErrorMessage(document.failure)}
        </ErrorNotice>
      )}
      {hasDiskConflict(document) && <ConflictNotice fileState={fileState} document={document} />}
      {!document.draft && <LargeFileNotice fileState={fileState} document={document} />}
    </>
  );
}

function ConflictNotice({ fileState, document }: Props) {
  const { id, disk, comparing } = document;
  const { trusted } = useWorkspace();
  const renderButton = (label: string, run: () => unknown, requiresTrust = false) => (
    <Button small disabled={requiresTrust && !trusted} onClick={() => runAction(run)}>
      {label}
    </Button>
  );
  const toggleComparison = () => fileState.documents.update(id, { comparing: !comparing });
  const actions = (
    <div className="row files-notice-actions">
      {disk.kind === "whole" && renderButton(comparing ? "Stop comparing" : "Compare", toggleComparison)}
      {disk.kind === "whole" && renderButton("Keep both", () => mergeDiskChanges(fileState, document))}
      {(disk.kind === "whole" || disk.kind === "missing") &&
        renderButton("Save mine", () => overwriteDiskVersion(fileState, document), true)}
      {renderButton("Save mine as…", () => saveCopy(fileState, document), true)}
      {renderButton("Drop mine", () => discardDraft(fileState.documents, id))}
    </div>
  );
  return (
    <Notice tone="warning" action={actions}>
      <strong>This file {disk.kind === "missing" ? "is gone from" : "changed on"} disk.</strong> Your unsaved
      text is kept.
    </Notice>
  );
}

function LargeFileNotice({ fileState, document }: Props) {
  const { id, disk } = document;
  if (disk.kind !== "part") return null;
  const { firstLine, lastLine, hasMore } = disk;
  const isPartial = hasMore || firstLine > 1;
  const readFrom = (line: number) => void fileState.documents.reread(id, { firstLine: Math.max(line, 1) });
  const actions = isPartial && (
    <div className="row files-notice-actions">
      <Button
        small
        disabled={firstLine === 1}
        onClick={() => readFrom(firstLine - Math.max(lastLine - firstLine + 1, 5000))}
      >
        Earlier
      </Button>
      <Button small disabled={!hasMore} onClick={() => readFrom(lastLine + 1)}>
        Later
      </Button>
      <Button small onClick={() => promptGoToLine(fileState, document).catch(showErrorToast)}>
        Go to line…
      </Button>
    </div>
  );
  return (
    <Notice action={actions}>
      <strong>This file is too large to edit here</strong> ({formatBytes(disk.byteSize)}).{" "}
      {isPartial && `These are lines ${firstLine.toLocaleString("en")} to ${lastLine.toLocaleString("en")}.`}
    </Notice>
  );
}
