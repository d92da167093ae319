import { GitCommitHorizontal, X } from "lucide-react";
import { useWorkspaceChanged } from "@/frame";
import type { Commit } from "@/generated/protocol";
import { useRpcPages } from "@/rpc";
import { EmptyState, ErrorState, formatRelativeTime, IconButton, Loading } from "@/ui";
import { useReview } from "../model/review";
import { formatShortRef } from "../model/source";
import { showSource, useChanges } from "../model/store";
import { VirtualList } from "./VirtualList";

export function CommitList() {
  const { threadId, store, source } = useReview();
  const path = useChanges((state) => state.historyPath);
  const log = useRpcPages("git/log", { threadId, path });
  const commits = log.data?.pages.flatMap((page) => page.commits);
  const showCommit = (commit: Commit) => showSource(store, { kind: "commit", commit }, path);
  useWorkspaceChanged(({ git }) => void (git && log.refetch()));
  return (
    <>
      {path && (
        <div className="changes-summary row">
          <strong className="grow truncate">{path}</strong>
          <IconButton
            small
            icon={X}
            label="Show all commits"
            onClick={() => store.setState({ historyPath: undefined })}
          />
        </div>
      )}
      {log.error ? (
        <ErrorState error={log.error} retry={log.refetch} />
      ) : !commits ? (
        <Loading />
      ) : !commits.length ? (
        <EmptyState icon={GitCommitHorizontal} title="No commits yet" />
      ) : (
        <VirtualList
          label="Commits"
          items={commits}
          rowHeight={46}
          current={commits.findIndex(({ id }) => source.kind === "commit" && id === source.commit.id)}
          getKey={({ id }) => id}
          onSelect={showCommit}
          onEndReached={log.hasNextPage && !log.isFetching ? log.fetchNextPage : undefined}
        >
          {(commit, { current, tabIndex }) => (
            <button
              type="button"
              className="list-item changes-row-button changes-commit"
              aria-current={current}
              tabIndex={tabIndex}
              onClick={() => {
                showCommit(commit);
                store.setState({ listOverlayOpen: false });
              }}
            >
              <span className="truncate">{commit.subject}</span>
              <span className="truncate muted small">
                {formatShortRef(commit.id)} · {commit.authorName} · {formatRelativeTime(commit.authoredAt)}
              </span>
            </button>
          )}
        </VirtualList>
      )}
    </>
  );
}
