import "./remotes.css";
import { ArrowDown, ArrowUp, ArrowUpDown, GitPullRequestCreate, RefreshCw } from "lucide-react";
import { requestTrust, useCommands, useWorkspace, useWorkspaceChanged } from "@/frame";
import { invalidateQueries, useRpc } from "@/rpc";
import { Button, Menu } from "@/ui";
import { CommandProgress } from "./CommandProgress";
import { useRemoteCommands } from "./progress";
import { PullRequestStatus, usePullRequest } from "./PullRequestStatus";

const loadActions = () => import("./actions");

/** Renders the Thread's pull request, and the menu that fetches, pulls and pushes. Without a remote it is empty. */
export function SyncControls() {
  const { threadId, project, trusted } = useWorkspace();
  const { data: status } = useRpc("git/syncStatus", { threadId }, { refetchOnWindowFocus: true });
  useWorkspaceChanged(({ git }) => void (git && invalidateQueries("git/syncStatus", { threadId })));
  const command = useRemoteCommands((commands) => commands[threadId]);
  const { pushTarget, pullSource, pullRequestBase } = status ?? {};
  const pullRequestQuery = usePullRequest(threadId, status, trusted && !!pullRequestBase);
  const pullRequest = pullRequestQuery.data?.pullRequest;
  const target = { threadId, project };
  const hasRemote = !!status?.remotes.length;

  const items = [
    hasRemote && {
      label: "Fetch",
      icon: RefreshCw,
      run: async () => (await loadActions()).fetchRemotes(threadId),
    },
    !!pullSource?.commit && {
      label: `Pull from ${pullSource.remote}/${pullSource.branch}`,
      icon: ArrowDown,
      run: async () => (await loadActions()).pullBranch(target),
    },
    !!pushTarget && {
      label: `Push to ${pushTarget.remote}/${pushTarget.branch}`,
      icon: ArrowUp,
      run: async () => (await loadActions()).pushBranch(target, { expectedBranch: pushTarget.branch }),
    },
    !!pullRequestBase &&
      pullRequest?.state !== "open" &&
      pullRequest?.state !== "draft" && {
        label: "Open a pull request…",
        icon: GitPullRequestCreate,
        run: async () => (await import("./PullRequestDialog")).showPullRequestDialog(target),
      },
  ]
    .filter((item) => !!item)
    .map((item) => ({ ...item, run: async () => (await requestTrust(project)) && item.run() }));
  useCommands(
    command ? [] : items.map(({ label, icon, run }) => ({ group: "Remote", title: label, icon, run })),
  );

  if (!hasRemote) return null;
  const [aheadCount, behindCount] = [pushTarget?.ahead ?? 0, pullSource?.behind ?? 0];
  return (
    <>
      <PullRequestStatus query={pullRequestQuery} head={status.head} />
      {command ? (
        <CommandProgress command={command} />
      ) : (
        <Menu items={items}>
          <Button
            variant="ghost"
            icon={aheadCount || behindCount ? undefined : ArrowUpDown}
            aria-label={`Remote: ${aheadCount} to push, ${behindCount} to pull`}
            title="Fetch, pull or push"
          >
            {aheadCount > 0 && <ArrowUp aria-hidden />}
            {aheadCount > 0 && aheadCount}
            {behindCount > 0 && <ArrowDown aria-hidden />}
            {behindCount > 0 && behindCount}
          </Button>
        </Menu>
      )}
    </>
  );
}
