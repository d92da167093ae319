import { FileSearch, FolderTree, TextSearch } from "lucide-react";
import type { Command, Feature, Workspace } from "@/frame";
import { SHORTCUTS } from "./shortcuts";
import { openQuickOpen, showPanel } from "./navigation";

function getCommands({ thread }: Workspace): Command[] {
  return [
    { title: "Go to file…", icon: FileSearch, keys: SHORTCUTS.quickOpen, run: () => openQuickOpen(thread) },
    { title: "Search in files", icon: TextSearch, keys: SHORTCUTS.search, run: () => showPanel("search") },
    { title: "Show the file tree", icon: FolderTree, keys: SHORTCUTS.tree, run: () => showPanel("tree") },
  ].map((command) => ({ group: "Files", ...command }));
}

export default {
  tab: { id: "files", title: "Files", icon: FolderTree, order: 20, load: () => import("./FilesTab") },
  commands: (workspace) => (workspace ? getCommands(workspace) : []),
} satisfies Feature;
