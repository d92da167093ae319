import "./frame.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { Unplug } from "lucide-react";
import { useEffect, useState } from "react";
import { getInitialThreadId } from "@/transport";
import { hasErrorCode, invalidateQueries, queryClient, rpc, useConnection, useNotification } from "@/rpc";
import type { Method } from "@/rpc/client";
import {
  Button,
  EmptyState,
  Loading,
  Notice,
  formatCount,
  runWithProgress,
  showProgressToast,
  showErrorToast,
  SplitPane,
} from "@/ui";
import { OverlayHost } from "@/ui/OverlayHost";
import { countNeedingUser, useAttentionEntries, useSystemNotifications } from "./attention";
import { useShortcuts } from "./commands";
import { formatWaitingMessage, translateError } from "./errorMessages";
import { useFrameCommands } from "./frameCommands";
import { selectThread, useNavigation } from "./navigation";
import { Sidebar } from "./Sidebar";
import { useWorkspaceWatch } from "./watch";
import { Workbench } from "./Workbench";
import { useLoadedWorkspace, WorkspaceContext } from "./workspace";

rpc.translateError = translateError;

export function App() {
  const { epoch, status, reason } = useConnection();
  return (
    <QueryClientProvider client={queryClient}>
      <div className="app column">
        {epoch > 0 ? (
          <ConnectedApp />
        ) : (
          <main className="column grow">
            {status === "failed" ? (
              <EmptyState
                icon={Unplug}
                title="Workbench cannot reach its server"
                action={<ReconnectButton />}
              >
                {reason}
              </EmptyState>
            ) : (
              <Loading label="Starting…" />
            )}
          </main>
        )}
      </div>
      <OverlayHost />
    </QueryClientProvider>
  );
}

function ReconnectButton() {
  return (
    <Button small onClick={() => void rpc.reconnect()}>
      Try again
    </Button>
  );
}

function ConnectionNotice() {
  const { status, reason } = useConnection();
  if (status === "ready") return null;
  const failed = status === "failed";
  return (
    <Notice tone={failed ? "danger" : "warning"} action={failed && <ReconnectButton />}>
      <strong>{failed ? "The server has stopped." : "The server has stopped. Reconnecting…"}</strong>{" "}
      <span className="connection-reason">{reason}</span>
    </Notice>
  );
}

/** Selects the Thread given at launch, else the one selected before a reload, else the most recent. */
async function selectInitialThread(): Promise<void> {
  const threadId = getInitialThreadId() ?? useNavigation.getState().threadId;
  if (threadId) useNavigation.setState({ threadId });
  else selectThread((await rpc.call("thread/list", { limit: 1 })).threads[0]);
}

function ConnectedApp() {
  const [starting, setStarting] = useState(true);
  const threadId = useNavigation((state) => (starting ? undefined : state.threadId));
  const sidebarOpen = useNavigation((state) => state.sidebarOpen);
  const { workspace, error } = useLoadedWorkspace(threadId);
  const attentionEntries = useAttentionEntries();
  const attentionCount = countNeedingUser(attentionEntries);

  useEffect(() => {
    void selectInitialThread()
      .catch(showErrorToast)
      .then(() => setStarting(false));
  }, []);
  useEffect(() => {
    if (hasErrorCode(error, "THREAD_NOT_FOUND", "PROJECT_NOT_FOUND")) selectThread(undefined);
  }, [error]);
  useEffect(() => {
    const title = workspace ? `${workspace.project.displayName} – Workbench` : "Workbench";
    document.title = attentionCount ? `(${attentionCount}) ${title}` : title;
  }, [workspace, attentionCount]);

  useNotification("thread.updated", (event) => {
    void invalidateQueries("thread/read", { threadId: event.threadId });
    void invalidateQueries("thread/list");
    void invalidateQueries("thread/attention");
    if (event.type === "thread.created") void invalidateQueries("project/list");
  });
  useNotification("server.waiting", (waiting) => {
    void runWithProgress(formatWaitingMessage(waiting), rpc.waitForRequests(waiting.requestMethod as Method));
  });
  useNotification("change.progress", ({ requestMethod, completedCount, totalCount }) => {
    const message = `Changed ${completedCount.toLocaleString("en")} of ${formatCount(totalCount, "file")}…`;
    showProgressToast(message, rpc.waitForRequests(requestMethod as Method));
  });
  useSystemNotifications(attentionEntries);
  useWorkspaceWatch(threadId);
  useShortcuts();
  useFrameCommands(workspace);

  return (
    <WorkspaceContext value={workspace}>
      <ConnectionNotice />
      <SplitPane
        label="the sidebar"
        size={232}
        min={180}
        max={420}
        collapsed={!sidebarOpen}
        pane={<Sidebar />}
      >
        <Workbench loading={starting || !!threadId} error={error} />
      </SplitPane>
    </WorkspaceContext>
  );
}
