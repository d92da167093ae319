import { useQuery } from "@tanstack/react-query";
import {
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CircleX,
  ExternalLink,
  GitPullRequest,
  RefreshCw,
  TriangleAlert,
} from "lucide-react";
import type { GitSyncStatusResult, PullRequest } from "@/generated/protocol";
import { createRpcQuery, rpc } from "@/rpc";
import { Badge, Button, IconButton, Menu, showErrorToast, type Tone } from "@/ui";

const PENDING_POLL_MS = 20_000;
const OPEN_POLL_MS = 120_000;
const CHECK_ICONS = { failed: CircleX, pending: CircleDashed, passed: CircleCheck, skipped: CircleMinus };
const CHECK_TONES: Record<keyof typeof CHECK_ICONS, Tone> = {
  failed: "danger",
  pending: "warning",
  passed: "success",
  skipped: "neutral",
};

/** Reads the branch's pull request, again after each push, and repeatedly while it is open and the page visible. */
export function usePullRequest(threadId: string, status: GitSyncStatusResult | undefined, enabled: boolean) {
  const { queryKey, queryFn } = createRpcQuery("pullRequest/read", { threadId });
  const pushedCommit = status?.pushTarget?.commit;
  return useQuery({
    queryKey: [...queryKey, status?.branch, pushedCommit],
    queryFn,
    // The name of a branch that was never pushed is not sent to the host.
    enabled: enabled && (!!pushedCommit || !!status?.wasPushed),
    staleTime: PENDING_POLL_MS,
    refetchOnWindowFocus: true,
    refetchInterval: ({ state }) => {
      const pullRequest = state.data?.pullRequest;
      if (pullRequest?.state !== "open" && pullRequest?.state !== "draft") return false;
      return pullRequest.checkCounts.pending || !pullRequest.checkState ? PENDING_POLL_MS : OPEN_POLL_MS;
    },
  });
}

interface PullRequestStatusProps {
  query: ReturnType<typeof usePullRequest>;
  /** The workspace's HEAD. */
  head: string | null;
}

export function PullRequestStatus({ query: { data, error, refetch }, head }: PullRequestStatusProps) {
  const refresh = () => refetch({ throwOnError: true });
  if (error) {
    const label = "The pull request could not be read. Try again";
    return <IconButton icon={TriangleAlert} label={label} onClick={() => refresh().catch(showErrorToast)} />;
  }
  if (!data?.pullRequest) return null;
  const { number, title, url, state, review, checks } = data.pullRequest;
  const openLink = (link: string) => rpc.transport?.openLink(link);
  return (
    <Menu
      items={[
        { label: title, icon: ExternalLink, hint: review?.replace("_", " "), run: () => openLink(url) },
        checks.length > 0 && "separator",
        ...checks.map((check) => ({
          label: check.name,
          icon: CHECK_ICONS[check.state],
          hint: check.state,
          run: () => openLink(check.url ?? url),
        })),
        "separator",
        { label: "Refresh", icon: RefreshCw, run: refresh },
      ]}
    >
      <Button variant="ghost" icon={GitPullRequest} title={`Pull request #${number}, ${state}`}>
        <span className="row remotes-pull-request-label">
          <span className="sr-only">Pull request</span> #{number} {state}{" "}
          <ChecksBadge pullRequest={data.pullRequest} head={head} />
        </span>
      </Button>
    </Menu>
  );
}

function ChecksBadge({ pullRequest, head }: { pullRequest: PullRequest; head: string | null }) {
  const { checkState, checkCounts } = pullRequest;
  if (!checkState) return null;
  const text = `${checkCounts[checkState]} ${checkState}`;
  // The checks say nothing about another commit, so they are never green for it.
  return pullRequest.head === head ? (
    <Badge tone={CHECK_TONES[checkState]}>{text}</Badge>
  ) : (
    <Badge title="The checks ran on another commit than your HEAD.">
      {text} on {pullRequest.head.slice(0, 7)}
    </Badge>
  );
}
