/** Identifies a workspace. Threads in one `directory` share their file state; `threadId` is the selected one. */
export interface WorkspaceRef {
  threadId: string;
  readonly directory: string;
}
