import { useEffect, useEffectEvent } from "react";
import type { WorkspaceChanged } from "@/generated/protocol";
import { rpc, useConnection } from "@/rpc";
import { useOptionalWorkspace } from "./workspace";

const listeners = new Set<(change: WorkspaceChanged) => void>();

function emitChange(change: WorkspaceChanged): void {
  for (const listener of [...listeners]) listener(change);
}

/** Makes listeners refetch everything, to cover changes made before the watch started or while disconnected. */
function emitOverflow(threadId: string): void {
  emitChange({ threadId, paths: [], git: true, overflow: true });
}

rpc.on("workspace.changed", emitChange);

export function subscribeToWorkspaceChanges(listener: (change: WorkspaceChanged) => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Watches the workspace of `threadId`. Only the frame calls this; features use `useWorkspaceChanged`. */
export function useWorkspaceWatch(threadId: string | undefined): void {
  const { epoch } = useConnection();
  useEffect(() => {
    if (!threadId) return;
    const controller = new AbortController();
    let hasFailed = false;
    // A failure is not shown here: the views report it when their own reads fail.
    const startWatch = () =>
      rpc
        .call("workspace/watch", { threadId }, controller.signal)
        .then(
          () => (hasFailed = false),
          () => (hasFailed = true),
        )
        .then(() => controller.signal.aborted || emitOverflow(threadId));
    void startWatch();
    // Retries after a failure, because the Thread may have moved to a directory that exists.
    const unsubscribe = rpc.on(
      "thread.updated",
      (event) => void (hasFailed && event.threadId === threadId && startWatch()),
    );
    return () => {
      unsubscribe();
      controller.abort();
      rpc.call("workspace/unwatch", { threadId }).catch(() => undefined);
    };
  }, [threadId, epoch]);
}

/** Calls `listener` for each change in the selected workspace, and with `overflow` whenever the watch starts. */
export function useWorkspaceChanged(listener: (change: WorkspaceChanged) => void): void {
  const threadId = useOptionalWorkspace()?.threadId;
  const handleEvent = useEffectEvent(listener);
  useEffect(
    () => subscribeToWorkspaceChanges((change) => change.threadId === threadId && handleEvent(change)),
    [threadId],
  );
}
