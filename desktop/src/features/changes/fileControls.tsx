import { Copy, FileClock, FilePen, History } from "lucide-react";
import { useState } from "react";
import { escapeInvisibleCharacters } from "@/diff/LineText";
import type { FileDiff } from "@/generated/protocol";
import { copyText, type MenuItem, showErrorToast, splitPath } from "@/ui";
import { getFileActions } from "./actions";
import type { ReviewState, StagedState } from "./model/review";
import { openInEditor } from "./viewActions";

const STATUS_LABELS: Record<FileDiff["status"], [letter: string, name: string]> = {
  modified: ["M", "Modified"],
  added: ["A", "Added"],
  untracked: ["U", "Untracked"],
  deleted: ["D", "Deleted"],
  renamed: ["R", "Renamed"],
  copied: ["C", "Copied"],
  type_changed: ["T", "Type changed"],
  conflicted: ["!", "Conflicted"],
};

export function FileStatusLetter({ file }: { file: Pick<FileDiff, "status"> }) {
  const [letter, name] = STATUS_LABELS[file.status];
  return (
    <span className="changes-status-letter" data-kind={file.status} role="img" aria-label={name} title={name}>
      {letter}
    </span>
  );
}

export function DiffStat({ additions, deletions }: Pick<FileDiff, "additions" | "deletions">) {
  return (
    <span className="changes-diffstat">
      {additions > 0 && <ins>+{additions.toLocaleString("en")}</ins>}
      {deletions > 0 && <del>−{deletions.toLocaleString("en")}</del>}
    </span>
  );
}

/** Renders the file name before its directory, so that overflow truncates the directory. */
export function FileName({ path }: { path: string }) {
  const { directory, name } = splitPath(path);
  return (
    <span className="changes-name truncate">
      <span>{escapeInvisibleCharacters(name)}</span> {escapeInvisibleCharacters(directory)}
    </span>
  );
}

interface OptimisticCheckboxProps {
  label: string;
  state: StagedState;
  tabIndex?: number;
  onChange(checked: boolean): Promise<unknown>;
}

/** Renders a tri-state checkbox that updates optimistically, and rolls back if `onChange` rejects. */
export function OptimisticCheckbox({ label, state, tabIndex, onChange }: OptimisticCheckboxProps) {
  const [pendingValue, setPendingValue] = useState<boolean>();
  return (
    <input
      type="checkbox"
      aria-label={label}
      title={label}
      tabIndex={tabIndex}
      checked={pendingValue ?? state === "all"}
      ref={(checkbox) =>
        void (checkbox && (checkbox.indeterminate = pendingValue === undefined && state === "part"))
      }
      onChange={({ target: { checked } }) => {
        if (pendingValue !== undefined) return;
        setPendingValue(checked);
        void onChange(checked)
          .catch(showErrorToast)
          .then(() => setPendingValue(undefined));
      }}
    />
  );
}

export function getFileMenuItems(review: ReviewState, file: FileDiff): MenuItem[] {
  const { threadId, store } = review;
  const { path, oldBlob, newBlob } = file;

  const isText = !file.binary && !file.nested;
  return [
    !!file.newMode &&
      !file.nested && {
        label: "Open in the editor",
        icon: FilePen,
        keys: "o",
        run: () => openInEditor(file),
      },
    isText &&
      !!oldBlob && {
        label: "View the old version",
        icon: FileClock,
        run: async () =>
          (await import("./FileVersion")).showFileVersion(
            { threadId, path: file.originalPath ?? path, blob: oldBlob },
            "before",
          ),
      },
    isText &&
      !!newBlob && {
        label: "View the new version",
        icon: FileClock,
        run: async () =>
          (await import("./FileVersion")).showFileVersion({ threadId, path, blob: newBlob }, "after"),
      },
    {
      label: "Show its commits",
      icon: History,
      run: () => store.setState({ panel: "commits", historyPath: path, listOverlayOpen: true }),
    },
    { label: "Copy path", icon: Copy, run: () => copyText(path) },
    "separator",
    ...getFileActions(review, file),
  ];
}
