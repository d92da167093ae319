import type { Thread } from "@/generated/protocol";
import { DocumentStore } from "./documents/DocumentStore";
import { DirectoryStore } from "./tree/DirectoryStore";
import type { WorkspaceRef } from "./workspaceRef";

/** The open files and the file tree of one workspace. */
export interface WorkspaceFileState {
  workspaceRef: WorkspaceRef;
  documents: DocumentStore;
  directories: DirectoryStore;
}

const statesByWorkspace = new Map<string, WorkspaceFileState>();

/** Returns the state of a Thread's workspace, creating it on first use, and routes its requests to that Thread. */
export function getWorkspaceFileState({ id, workspacePath }: Thread): WorkspaceFileState {
  const workspaceRef = { threadId: id, directory: workspacePath };
  const fileState = statesByWorkspace.get(workspacePath) ?? {
    workspaceRef,
    documents: new DocumentStore(workspaceRef),
    directories: new DirectoryStore(workspaceRef),
  };
  statesByWorkspace.set(workspacePath, fileState);
  fileState.workspaceRef.threadId = id;
  return fileState;
}
