import { Copy, FilePlus, FolderPlus, ListCollapse, PenLine, RefreshCw, Trash2 } from "lucide-react";
import { useMemo } from "react";
import { useStore } from "zustand";
import { useCommands, useWorkspace } from "@/frame";
import { copyText, type MenuItem } from "@/ui";
import type { WorkspaceFileState } from "../workspaceFileState";
import { createEntry, deleteEntry, moveEntry } from "./actions";
import { buildTreeRows } from "./rows";

/** Returns the rows of the tree and the actions on the selected row, and registers those as commands. */
export function useTree(fileState: WorkspaceFileState) {
  const { trusted } = useWorkspace();
  const { listings, expanded, selected } = useStore(fileState.directories.store);
  const rows = useMemo(() => buildTreeRows({ listings, expanded }), [listings, expanded]);
  const { entry, directory: parentDirectory = "" } = rows.find(({ key }) => key === selected) ?? {};
  const directory = entry?.kind === "directory" ? entry.path : parentDirectory;
  const disabled = !trusted;
  const newFile = {
    label: "New file…",
    icon: FilePlus,
    disabled,
    run: () => createEntry(fileState, "file", directory),
  };
  const newDirectory = {
    label: "New folder…",
    icon: FolderPlus,
    disabled,
    run: () => createEntry(fileState, "folder", directory),
  };
  const rename = entry && {
    label: "Rename or move…",
    icon: PenLine,
    disabled,
    run: () => moveEntry(fileState, entry),
  };
  const remove = entry && {
    label: "Delete…",
    icon: Trash2,
    danger: true,
    disabled,
    run: () => deleteEntry(fileState, entry),
  };
  const menu: MenuItem[] = [
    newFile,
    newDirectory,
    "separator",
    entry && { label: "Copy path", icon: Copy, run: () => copyText(entry.path) },
    rename && { ...rename, keys: "f2" },
    remove && { ...remove, keys: "delete" },
    "separator",
    { label: "Collapse all folders", icon: ListCollapse, run: () => fileState.directories.setExpanded([]) },
    { label: "Refresh", icon: RefreshCw, run: () => fileState.directories.refresh() },
  ];
  useCommands(
    [newFile, newDirectory, rename, remove].map(
      (action) =>
        trusted && action && { group: "Files", title: action.label, icon: action.icon, run: action.run },
    ),
  );
  return { rows, menu, newFile, rename, remove };
}
