import { createContext, use, useMemo } from "react";
import type { Project, Thread } from "@/generated/protocol";
import { useRpc } from "@/rpc";

export interface Workspace {
  threadId: string;
  thread: Thread;
  project: Project;
  trusted: boolean;
  /** True while a Turn is active in this Thread. Only a hint for the UI: the server enforces the rule. */
  busy: boolean;
}

export const WorkspaceContext = createContext<Workspace | undefined>(undefined);

export function useOptionalWorkspace(): Workspace | undefined {
  return use(WorkspaceContext);
}

export function useWorkspace(): Workspace {
  const workspace = useOptionalWorkspace();
  if (!workspace) throw new Error("useWorkspace needs a selected Thread.");
  return workspace;
}

export function useLoadedWorkspace(threadId = ""): { workspace?: Workspace; error: Error | null } {
  const threadQuery = useRpc("thread/read", { threadId }, { enabled: !!threadId });
  const thread = threadQuery.data?.thread;
  // Refetches on focus, because `workbench trust` changes the trust state without an event.
  const projectQuery = useRpc(
    "project/read",
    { projectId: thread?.projectId ?? "" },
    { enabled: !!thread, refetchOnWindowFocus: true },
  );
  const project = projectQuery.data?.project;
  const workspace = useMemo(() => {
    if (!thread || !project) return undefined;
    const busy = thread.status === "running" || thread.status === "waiting";
    return { threadId: thread.id, thread, project, trusted: project.trustState === "trusted", busy };
  }, [thread, project]);
  return { workspace, error: threadQuery.error ?? projectQuery.error };
}
