import { applyUndo, runWithForcePrompt, showUndoToast } from "@/frame";
import type { FileEntry } from "@/generated/protocol";
import { invalidateQueries, rpc } from "@/rpc";
import { confirmAction, promptText, showToast, splitPath } from "@/ui";
import { createFile } from "../documents/diskState";
import type { WorkspaceFileState } from "../workspaceFileState";
import { isWithin, normalizePath, parseTypedPath } from "../paths";

export async function createEntry(
  { workspaceRef, directories, documents }: WorkspaceFileState,
  noun: "file" | "folder",
  directory: string,
) {
  const { threadId } = workspaceRef;
  await promptText({
    title: `New ${noun}${directory && ` in ${directory}`}`,
    label: "Name",
    action: "Create",
    placeholder: noun === "file" ? "notes.md, or docs/notes.md" : undefined,
    async submit(name) {
      const path = parseTypedPath(directory ? `${directory}/${name.trim()}` : name);
      const { undoId } = await (noun === "file"
        ? createFile("", { threadId, path })
        : rpc.call("file/mkdir", { threadId, path }));
      directories.reveal(path);
      directories.refresh([directory]);
      showUndoToast(`Created ${path}`, threadId, undoId);
      if (noun === "file") void documents.open({ path });
    },
  });
}

export async function moveEntry(
  { workspaceRef, directories, documents }: WorkspaceFileState,
  { path, name }: FileEntry,
) {
  const { threadId } = workspaceRef;
  function applyMove(from: string, to: string) {
    documents.applyMove(from, to);
    directories.applyMove(from, to);
    directories.refresh([from, to]);
  }
  await promptText({
    title: `Rename or move ${name}`,
    label: "New path",
    action: "Move",
    initial: path,
    async submit(inputText) {
      const newPath = inputText.trimEnd().endsWith("/")
        ? normalizePath(inputText.trim() + name)
        : parseTypedPath(inputText);
      if (inputText === path || newPath === path) return;
      // A move destroys nothing, so it uses the entry's latest listed revision.
      const { entries = [] } = directories.store.getState().listings.get(splitPath(path).directory) ?? {};
      const expectedRevision = entries.find((entry) => entry.path === path)?.revision;
      if (!expectedRevision) throw new Error(`${path} is gone.`);
      const request = rpc.call("file/move", { threadId, path, newPath, expectedRevision });
      const { undoId } = await request.finally(() => directories.refresh([path]));
      applyMove(path, newPath);
      void invalidateQueries("undo/list");
      const undoMove = () => applyUndo(threadId, undoId).then(() => applyMove(newPath, path));
      showToast(`Moved ${path} to ${newPath}`, { action: { label: "Undo", run: undoMove } });
    },
  });
}

export async function deleteEntry(
  { workspaceRef, directories, documents }: WorkspaceFileState,
  { path, name, kind, revision }: FileEntry,
) {
  const { threadId } = workspaceRef;
  const descriptions = {
    file: path,
    directory: `${path}, with everything in it,`,
    symlink: `The link ${path}, but not its target,`,
  };
  const body = `${descriptions[kind]} will be deleted. You can undo this.`;
  if (!(await confirmAction({ title: `Delete ${name}?`, body, action: "Delete", danger: true }))) return;
  const request = runWithForcePrompt((force) =>
    rpc.call("file/delete", { threadId, path, expectedRevision: revision, force }),
  );
  const { undoId } = await request.finally(() => directories.refresh([path]));
  for (const document of documents.all)
    if (isWithin(document.path, path) && !document.draft) documents.close(document.id);
  showUndoToast(`Deleted ${path}`, threadId, undoId);
}
