import { Archive, ArchiveRestore, Copy, FolderX, GitFork, GitMerge, Pencil, Trash2 } from "lucide-react";
import type { Project, Thread } from "@/generated/protocol";
import { rpc } from "@/rpc";
import { confirmAction, copyText, promptText, showToast } from "@/ui";
import { selectThread, useNavigation } from "./navigation";
import { type Action, refreshProjectsAndThreads } from "./projectActions";

const loadWorktrees = () => import("./worktrees");

function renameThread(thread: Thread): Promise<unknown> {
  return promptText({
    title: "Rename Thread",
    label: "Title",
    initial: thread.title,
    action: "Rename",
    submit: (title) => rpc.call("thread/rename", { threadId: thread.id, title }),
  });
}

async function deselectThread(thread: Thread): Promise<void> {
  const { threads } = await rpc.call("thread/list", { projectId: thread.projectId, limit: 1 });
  if (useNavigation.getState().threadId === thread.id) selectThread(threads[0]);
}

export async function restoreThread(thread: Pick<Thread, "id">): Promise<void> {
  selectThread((await rpc.call("thread/resume", { sessionId: thread.id })).thread);
}

async function archiveThread(thread: Thread): Promise<void> {
  await rpc.call("thread/archive", { threadId: thread.id });
  showToast(`Archived ${thread.title}`, { action: { label: "Undo", run: () => restoreThread(thread) } });
  await deselectThread(thread);
}

async function deleteThread(thread: Thread): Promise<void> {
  const body = "Its Turns and their history are deleted for good. Files and the undo history stay.";
  if (
    !(await confirmAction({ title: `Delete ${thread.title}?`, body, action: "Delete Thread", danger: true }))
  )
    return;
  await rpc.call("thread/delete", { threadId: thread.id });
  await deselectThread(thread);
  await refreshProjectsAndThreads();
}

export function getThreadActions(thread: Thread, project: Project): Action[] {
  const [mergeAction, removeAction]: [Action, Action] = [
    {
      label: "Merge the worktree…",
      icon: GitMerge,
      run: async () => (await loadWorktrees()).mergeWorktree(thread, project),
    },
    {
      label: "Remove the worktree…",
      icon: FolderX,
      run: async () => (await loadWorktrees()).removeWorktree(thread),
    },
  ];
  return [
    {
      label: "Fork into a worktree…",
      icon: GitFork,
      run: async () => (await loadWorktrees()).forkIntoWorktree(thread, project),
    },
    ...(thread.worktreePath ? [mergeAction] : []),
    ...(thread.worktreePath && !thread.isWorktreeExternal ? [removeAction] : []),
    { label: "Rename Thread…", icon: Pencil, run: () => renameThread(thread) },
    { label: "Copy workspace path", icon: Copy, run: () => copyText(thread.workspacePath) },
    thread.archivedAt
      ? { label: "Restore Thread", icon: ArchiveRestore, run: () => restoreThread(thread) }
      : { label: "Archive Thread", icon: Archive, run: () => archiveThread(thread) },
    { label: "Delete Thread…", icon: Trash2, danger: true, run: () => deleteThread(thread) },
  ];
}
