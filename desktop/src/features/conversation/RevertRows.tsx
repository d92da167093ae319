import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { DiffView } from "@/diff/DiffView";
import type { DiffHunk, IgnoredFile, Turn, TurnFile } from "@/generated/protocol";
import { useRpc } from "@/rpc";
import { Badge, IconButton, ErrorNotice } from "@/ui";
import { FileName } from "../changes/fileControls";
import { FileLabel } from "./fileLabels";
import "./revert.css";

interface RevertFileRowProps {
  turn: Turn;
  file: TurnFile;
  included: boolean;
  /** Undefined unless only some of the file's hunks are selected. */
  selectedHunks: number[] | undefined;
  setIncluded(paths: string[], included: boolean): void;
  selectHunks(path: string, indexes: number[], hunkCount: number): void;
  children: ReactNode;
}

export function RevertFileRow(props: RevertFileRowProps) {
  const { turn, file, included, selectedHunks, setIncluded, selectHunks, children } = props;
  const [open, setOpen] = useState(false);
  const { path } = file;
  const { data, error } = useRpc(
    "git/diff",
    { threadId: turn.threadId, turnId: turn.id, path, limit: 1 },
    { enabled: open },
  );
  const diff = data?.files[0];
  const hunkIndexes = [...new Set(diff?.hunks.map(({ index }) => index))];
  const selectedIndexes = selectedHunks ?? (included ? hunkIndexes : []);

  function renderHunkCheckbox({ index }: DiffHunk) {
    const toggledIndexes = hunkIndexes.filter(
      (other) => (other === index) !== selectedIndexes.includes(other),
    );
    return (
      <input
        type="checkbox"
        className="conversation-hunk-checkbox"
        aria-label={`Hunk ${index} of ${path}`}
        checked={selectedIndexes.includes(index)}
        onChange={() => selectHunks(path, toggledIndexes, hunkIndexes.length)}
      />
    );
  }

  // Hunks on later pages are not shown, so they could not be selected.
  const hasSelectableHunks = hunkIndexes.length > 1 && !diff?.continues;
  return (
    <div>
      <div className="row">
        <label className="row grow" title={file.originalPath ? `${file.originalPath} → ${path}` : path}>
          <input
            type="checkbox"
            aria-label={path}
            checked={included}
            ref={(checkbox) => void (checkbox && (checkbox.indeterminate = Boolean(selectedHunks)))}
            onChange={(event) => setIncluded([path], event.target.checked)}
          />
          <FileLabel file={file} />
        </label>
        {file.shared && <Badge tone="warning">Shared with another Turn</Badge>}
        <span className="small muted">{children}</span>
        <IconButton
          small
          icon={ChevronRight}
          label={`What the Turn did to ${path}`}
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        />
      </div>
      {open && (
        <div className="conversation-disclosure-body">
          {error && <ErrorNotice error={error} />}
          {diff && diff.hunks.length > 0 && (
            <DiffView
              path={path}
              hunks={diff.hunks}
              renderHunkControl={hasSelectableHunks ? renderHunkCheckbox : undefined}
            />
          )}
          {diff && (
            <p className="small muted">
              {[diff.binary && "A binary file.", ...diff.notes, diff.continues && "Review shows the rest."]
                .filter(Boolean)
                .join(" ")}
            </p>
          )}
        </div>
      )}
    </div>
  );
}

interface IgnoredFileRowProps {
  file: IgnoredFile;
  included: boolean;
  setIncluded(file: IgnoredFile, included: boolean): void;
  children: ReactNode;
}

export function IgnoredFileRow({ file, included, setIncluded, children }: IgnoredFileRowProps) {
  return (
    <div className="row conversation-ignored-file">
      <label className="row grow" title={file.path}>
        <input
          type="checkbox"
          aria-label={file.path}
          checked={included}
          onChange={(event) => setIncluded(file, event.target.checked)}
        />
        <FileName path={file.path} />
        <Badge>Ignored, {file.status}</Badge>
      </label>
      <span className="small muted">{children}</span>
    </div>
  );
}
