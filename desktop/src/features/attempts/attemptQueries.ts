// One query for each worktree, shared by the sidebar and the table, so that a change rereads only its own row.
import type { Thread } from "@/generated/protocol";
import { invalidateQueries, rpc } from "@/rpc";

const REFRESH_DELAY_MS = 1000;
const RUNNING_REFRESH_INTERVAL_MS = 10_000;

export function createAttemptQuery({ id: threadId, status }: Thread) {
  return {
    queryKey: ["attempt/compare", { threadId }],
    queryFn: async ({ signal }: { signal: AbortSignal }) =>
      (await rpc.call("attempt/compare", { threadId, threadIds: [threadId] }, signal)).attempts[0] ?? null,
    refetchOnWindowFocus: true,
    // Only the selected Thread's workspace is watched.
    refetchInterval: status === "running" ? RUNNING_REFRESH_INTERVAL_MS : (false as const),
  };
}

/** The Threads whose refresh is scheduled. Undefined stands for all of them. */
const scheduledIds = new Set<string | undefined>();

function scheduleRefresh(threadId: string | undefined): void {
  if (scheduledIds.has(threadId)) return;
  scheduledIds.add(threadId);
  setTimeout(() => {
    scheduledIds.delete(threadId);
    void invalidateQueries("attempt/compare", threadId ? { threadId } : {});
  }, REFRESH_DELAY_MS);
}

for (const name of ["thread.updated", "turn.completed"] as const)
  rpc.on(name, ({ threadId }) => scheduleRefresh(threadId));
// A commit or a fetch in one checkout can move the base of every worktree.
rpc.on("workspace.changed", ({ threadId, git }) => scheduleRefresh(git ? undefined : threadId));
