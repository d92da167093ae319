import { ChevronRight, FileSymlink, FolderOpen } from "lucide-react";
import { type KeyboardEvent, type Ref, useMemo } from "react";
import { useStore } from "zustand";
import { escapeInvisibleCharacters } from "@/diff/LineText";
import type { FileEntry, GitStatusEntry } from "@/generated/protocol";
import { ContextMenu, EmptyState, ErrorState, Loading, showErrorToast } from "@/ui";
import type { WorkspaceFileState } from "../workspaceFileState";
import { FileIcon } from "../FileIcon";
import { getAncestors } from "../paths";
import { VirtualTree } from "../VirtualTree";
import type { TreeRow } from "./rows";
import type { useTree } from "./useTree";

const STATUS_LABELS: Record<GitStatusEntry["kind"], [letter: string, tone: string]> = {
  modified: ["M", "warning"],
  type_changed: ["T", "warning"],
  added: ["A", "success"],
  untracked: ["U", "success"],
  renamed: ["R", "accent"],
  copied: ["C", "accent"],
  deleted: ["D", "danger"],
  conflicted: ["!", "danger"],
};

interface Props {
  fileState: WorkspaceFileState;
  tree: ReturnType<typeof useTree>;
  ref: Ref<HTMLDivElement>;
}

export function FileTree({
  fileState: { directories, documents },
  tree: { rows, menu, rename, remove },
  ref,
}: Props) {
  const { listings, changes, selected } = useStore(directories.store);
  const changedDirectories = useMemo(() => new Set([...changes.keys()].flatMap(getAncestors)), [changes]);
  const rootListing = listings.get("");
  if (!rootListing) return <Loading />;
  if (rootListing.failure)
    return (
      <ErrorState
        title="The files cannot be listed"
        error={rootListing.failure}
        retry={() => directories.refresh()}
      />
    );
  if (!rows.length) return <EmptyState icon={FolderOpen} title="This folder is empty" />;

  function activateRow({ entry, directory }: TreeRow, focus: boolean) {
    if (!entry) directories.showMore(directory);
    else if (entry.kind === "directory") directories.toggle(entry.path);
    else void documents.open({ path: entry.path, focus });
  }

  function handleKeyDown(event: KeyboardEvent) {
    const isDelete = event.key === "Delete" || (event.key === "Backspace" && event.metaKey);
    const action = event.key === "F2" ? rename : isDelete ? remove : undefined;
    if (!action || action.disabled) return;
    event.preventDefault();
    action.run().catch(showErrorToast);
  }

  return (
    <ContextMenu items={menu}>
      <div className="column grow">
        <VirtualTree
          ref={ref}
          aria-label="Files"
          rows={rows}
          selectedKey={selected}
          onSelect={({ key }) => directories.store.setState({ selected: key })}
          onActivate={activateRow}
          onKeyDown={handleKeyDown}
          onPointerDown={(event) =>
            event.target === event.currentTarget && directories.store.setState({ selected: undefined })
          }
        >
          {({ entry, note }) =>
            entry ? (
              <TreeEntry
                entry={entry}
                change={changes.get(entry.path)}
                containsChanges={changedDirectories.has(entry.path)}
              />
            ) : (
              <span className="muted truncate" title={note}>
                {note}
              </span>
            )
          }
        </VirtualTree>
      </div>
    </ContextMenu>
  );
}

interface TreeEntryProps {
  entry: FileEntry;
  change: GitStatusEntry["kind"] | undefined;
  containsChanges: boolean;
}

function TreeEntry({ entry: { kind, name, path, ignored }, change, containsChanges }: TreeEntryProps) {
  const [letter, tone] = change ? STATUS_LABELS[change] : [];
  const statusText =
    change?.replace("_", " ") ?? (ignored ? "ignored" : containsChanges ? "holds changes" : "");
  return (
    <>
      {kind === "directory" ? (
        <ChevronRight className="files-chevron" aria-hidden />
      ) : kind === "symlink" ? (
        <FileSymlink className="muted" aria-hidden />
      ) : (
        <FileIcon name={name} />
      )}
      <span
        className="files-name grow truncate"
        data-tone={tone}
        data-ignored={ignored || undefined}
        title={statusText ? `${path} (${statusText})` : path}
      >
        {escapeInvisibleCharacters(name)}
      </span>
      {(letter || containsChanges) && (
        <span className="files-git-status" data-tone={tone ?? "warning"} role="img" aria-label={statusText}>
          {letter ?? "•"}
        </span>
      )}
    </>
  );
}
