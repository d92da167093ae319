import { Copy, type LucideIcon, Pencil, Plus, ShieldCheck, ShieldOff, Trash2, Wrench } from "lucide-react";
import type { Project } from "@/generated/protocol";
import { invalidateQueries, rpc } from "@/rpc";
import { confirmAction, copyText, promptText } from "@/ui";
import { selectProject, selectThread } from "./navigation";
import { requestTrust, setTrust } from "./trust";

/** An action that appears both in a menu and in the command palette. */
export interface Action {
  label: string;
  icon: LucideIcon;
  danger?: boolean;
  run(): unknown;
}

export function refreshProjectsAndThreads(): Promise<unknown> {
  const methods = ["project/list", "project/read", "thread/list", "thread/read", "thread/attention"] as const;
  return Promise.all(methods.map((method) => invalidateQueries(method)));
}

export function addProject(): Promise<unknown> {
  return promptText({
    title: "Add a project",
    body: <p className="muted">A project starts untrusted: Workbench reads it and runs nothing from it.</p>,
    label: "Folder",
    placeholder: "/path/to/repository",
    action: "Add project",
    browse: rpc.transport?.pickDirectory,
    submit: async (text) => {
      const path = text.trim();
      const { project } = await rpc.call("project/add", { path, resolveWorktree: true });
      await selectProject(project.id, path);
    },
  });
}

function startThread(project: Project): Promise<unknown> {
  return promptText({
    title: `New Thread in ${project.displayName}`,
    body: <p className="muted">A Thread has its own Turns and terminals, and shares the project’s files.</p>,
    label: "Title",
    action: "Start Thread",
    submit: async (title) =>
      selectThread((await rpc.call("thread/start", { projectId: project.id, title })).thread),
  });
}

function renameProject(project: Project): Promise<unknown> {
  return promptText({
    title: "Rename project",
    label: "Name",
    initial: project.displayName,
    action: "Rename",
    submit: (displayName) =>
      rpc.call("project/update", { projectId: project.id, displayName }).then(refreshProjectsAndThreads),
  });
}

async function removeProject(project: Project): Promise<void> {
  const title = `Remove ${project.displayName} from Workbench?`;
  const body = "Its Threads and their history are deleted for good. Its files and its undo history stay.";
  if (!(await confirmAction({ title, body, action: "Remove project", danger: true }))) return;
  await rpc.call("project/remove", { projectId: project.id });
  await refreshProjectsAndThreads();
}

export function getProjectActions(project: Project): Action[] {
  return [
    { label: "New Thread…", icon: Plus, run: () => startThread(project) },
    project.trustState === "trusted"
      ? { label: "Withdraw trust", icon: ShieldOff, run: () => setTrust(project, "untrusted") }
      : { label: "Trust project…", icon: ShieldCheck, run: () => requestTrust(project) },
    {
      label: "Setup and run commands…",
      icon: Wrench,
      run: async () =>
        (await requestTrust(project)) &&
        (await import("@/features/setup/CommandsDialog")).showCommandsDialog(project.id),
    },
    { label: "Rename project…", icon: Pencil, run: () => renameProject(project) },
    { label: "Copy project path", icon: Copy, run: () => copyText(project.canonicalPath) },
    { label: "Remove project…", icon: Trash2, danger: true, run: () => removeProject(project) },
  ];
}
