// The fetch, pull or push that runs for each Thread. It continues while another Thread is selected.
import { create } from "zustand";
import type { GitProgress } from "@/generated/protocol";
import { invalidateQueries, rpc } from "@/rpc";

export interface RemoteCommand {
  operation: GitProgress["operation"];
  line?: GitProgress;
  controller: AbortController;
}

export const useRemoteCommands = create<Record<string, RemoteCommand | undefined>>(() => ({}));

rpc.on("git.progress", (line) => {
  const command = useRemoteCommands.getState()[line.threadId];
  if (command) useRemoteCommands.setState({ [line.threadId]: { ...command, line } });
});

/** Runs `request` as the Thread's remote command, which the header shows and can cancel. */
export async function trackCommand<T>(
  threadId: string,
  operation: RemoteCommand["operation"],
  request: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  if (useRemoteCommands.getState()[threadId])
    throw new Error("Wait for the running fetch, pull or push to end.");
  const controller = new AbortController();
  useRemoteCommands.setState({ [threadId]: { operation, controller } });
  try {
    return await request(controller.signal);
  } finally {
    useRemoteCommands.setState({ [threadId]: undefined });
    void invalidateQueries("git/syncStatus");
  }
}
