import { onlineManager, QueryClient } from "@tanstack/react-query";
import { type Method, RpcClient } from "./client";

export const rpc = new RpcClient();

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: { retry: false, refetchOnWindowFocus: false, refetchOnReconnect: false },
    // Mutations fail while disconnected instead of being queued.
    mutations: { networkMode: "always" },
  },
});

// "Online" means connected to the server, not to the internet.
onlineManager.setEventListener((setOnline) => {
  setOnline(false);
  return rpc.connection.subscribe(({ status }) => setOnline(status === "ready"));
});
rpc.onReconnect(() => void queryClient.invalidateQueries());
rpc.on("server.warning", () => void queryClient.invalidateQueries());

// Unloading the page closes its connection, and the server then cancels these requests.
const LONG_RUNNING_METHODS: Method[] = [
  "attempt/start",
  "git/bulk",
  "git/commit",
  "git/pull",
  "git/push",
  "git/worktree/merge",
  "project/clone",
  "search/run",
];
globalThis.addEventListener?.(
  "beforeunload",
  (event) => rpc.hasPendingRequest(LONG_RUNNING_METHODS) && event.preventDefault(),
);
