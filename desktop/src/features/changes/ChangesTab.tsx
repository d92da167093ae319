import "./changes.css";
import { CircleCheck, EyeOff, GitBranch, SearchX } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";
import { showTab, TrustNotice, useIntent, useWorkspace } from "@/frame";
import type { FileDiff } from "@/generated/protocol";
import { hasErrorCode } from "@/rpc";
import { Button, EmptyState, ErrorState, Loading, Notice, SplitPane } from "@/ui";
import { createLazyComponent } from "@/ui/lazyComponent";
import { CommentsContext, useLiveComments } from "./comments/comments";
import { OperationNotice } from "./conflicts/OperationNotice";
import { DiffList } from "./diff/DiffList";
import { FindingCheck } from "./findings/slots";
import { followAnchors } from "./model/followAnchors";
import { refreshLists, useDiff, useGitStatus } from "./model/liveQueries";
import { useViewOptions } from "./model/options";
import { compilePathFilter } from "./model/pathFilter";
import { ReviewContext, type ReviewState, useReview } from "./model/review";
import { formatShortRef, getDefaultSource, toDiffParams, UNCOMMITTED } from "./model/source";
import { showSource, useChanges, useChangesStore } from "./model/store";
import { useReviewUpdates } from "./model/useReviewUpdates";
import { ChangesPanel } from "./panel/ChangesPanel";
import { Toolbar } from "./Toolbar";

const CommitSummary = createLazyComponent(async () => (await import("./panel/CommitSummary")).CommitSummary);
const ChangeAnalysis = createLazyComponent(
  async () => (await import("./analysis/ChangeAnalysis")).ChangeAnalysis,
);

const NO_FILES: FileDiff[] = [];

export default function ChangesTab() {
  const { threadId, thread, project, trusted } = useWorkspace();
  const store = useChangesStore();
  const selectedSource = useChanges((state) => state.source);
  const filter = useChanges((state) => state.filter);
  const { ignoreWhitespace, hideViewed, listHidden } = useViewOptions();
  const { baseRef } = thread;
  const source = useMemo(() => selectedSource ?? getDefaultSource({ baseRef }), [selectedSource, baseRef]);
  const params = useMemo(
    () => ({ ...toDiffParams(threadId, source, ignoreWhitespace), sinceViewed: hideViewed }),
    [threadId, source, ignoreWhitespace, hideViewed],
  );
  const diff = useDiff(params, async (files) => {
    const update = await followAnchors(threadId, store, files);
    return () => store.setState(update);
  });
  useReviewUpdates(threadId, store);
  const status = useGitStatus(threadId);
  const comments = useLiveComments(threadId);

  const review = useMemo((): ReviewState => {
    const byPath = new Map(status.items.map((entry) => [entry.path, entry]));
    return { threadId, project, store, source, params, status: byPath };
  }, [threadId, project, store, source, params, status.items]);
  const visibleFiles = useMemo(() => {
    const matchesFilter = compilePathFilter(filter);
    return diff.items.filter((file) => matchesFilter(file.path) && !(hideViewed && file.viewed === "yes"));
  }, [diff.items, filter, hideViewed]);

  // Trust determines whether git filters run, and therefore which files count as changed.
  const wasTrusted = useRef(trusted);
  useEffect(() => {
    if (wasTrusted.current !== trusted) void refreshLists(threadId);
    wasTrusted.current = trusted;
  }, [threadId, trusted]);

  useIntent("showChanges", ({ turnId, commit, path }) => {
    store.setState({ panel: "files", filter: "", listOverlayOpen: false });
    if (commit) showSource(store, { kind: "commit", commit }, path);
    else showSource(store, turnId ? { kind: "turn", turnId } : getDefaultSource(thread), path);
  });

  if (hasErrorCode(diff.error, "GIT_UNAVAILABLE") && source.kind === "uncommitted") {
    return (
      <EmptyState
        icon={GitBranch}
        title="There are no changes to show"
        action={<Button onClick={() => showTab("files")}>Browse files</Button>}
      >
        {diff.error.message}
      </EmptyState>
    );
  }
  const placeholder = diff.error ? (
    <ErrorState error={diff.error} title="The changes cannot be read" retry={() => diff.list.refresh()} />
  ) : diff.loading ? (
    <Loading />
  ) : (
    <EmptyDiff files={diff.items} />
  );
  return (
    <ReviewContext value={review}>
      <CommentsContext value={comments}>
        {diff.items.length > 0 && <ChangeAnalysis files={diff.items} isDiffLoading={diff.loading} />}
        <Toolbar files={diff.items} />
        <TrustNotice>You can review it, but not stage, discard or commit.</TrustNotice>
        {diff.items.length > 0 && (
          <FindingCheck files={diff.items} isDiffLoading={diff.loading} hasMore={diff.hasMore} />
        )}
        <OperationNotice operation={status.metadata?.operation} />
        {!!status.metadata?.unreadable.length && (
          <Notice tone="warning">
            <strong>Changes may be missing.</strong> You have no permission to read{" "}
            {status.metadata.unreadable.join(", ")}.
          </Notice>
        )}
        <SplitPane
          label="the file list"
          size={290}
          min={220}
          max={560}
          collapsed={listHidden}
          pane={
            <ChangesPanel
              files={diff.items}
              visibleFiles={visibleFiles}
              complete={!diff.loading && !diff.hasMore}
              branch={status.metadata}
            />
          }
        >
          {source.kind === "commit" && <CommitSummary commit={source.commit} />}
          <DiffList
            key={JSON.stringify(params)}
            files={diff.error ? NO_FILES : visibleFiles}
            placeholder={placeholder}
          />
          {diff.hasMore && (
            <Notice
              action={
                <Button small busy={diff.loading} onClick={() => void diff.list.loadMore()}>
                  Load more
                </Button>
              }
            >
              This diff is very long, and only its first part is loaded.
            </Notice>
          )}
        </SplitPane>
      </CommentsContext>
    </ReviewContext>
  );
}

const EMPTY_SCOPE_MESSAGES = {
  all: ["No uncommitted changes", "Edits show up here as they are made, by you or by an agent."],
  working: ["Nothing is unstaged", "The files on disk are as the index has them."],
  staged: ["Nothing is staged", "Tick a file, or stage some of its hunks or lines."],
} as const;

function EmptyDiff({ files }: { files: readonly FileDiff[] }) {
  const { store, source } = useReview();
  const filter = useChanges((state) => state.filter);
  const { setHideViewed } = useViewOptions();
  if (files.length && filter) {
    const clearButton = <Button onClick={() => store.setState({ filter: "" })}>Clear the filter</Button>;
    return <EmptyState icon={SearchX} title="No file matches the filter" action={clearButton} />;
  }
  if (files.length) {
    const showViewedButton = <Button onClick={() => setHideViewed(false)}>Show viewed files</Button>;
    return (
      <EmptyState icon={EyeOff} title="You have viewed every file" action={showViewedButton}>
        A file comes back here when it changes again.
      </EmptyState>
    );
  }
  if (source.kind === "uncommitted") {
    const [title, text] = EMPTY_SCOPE_MESSAGES[source.scope];
    return (
      <EmptyState
        icon={CircleCheck}
        title={title}
        action={
          source.scope === "all" && (
            <Button onClick={() => store.setState({ panel: "commits", listOverlayOpen: true })}>
              Browse commits
            </Button>
          )
        }
      >
        {text}
      </EmptyState>
    );
  }
  const title =
    source.kind === "base"
      ? `No changes since ${formatShortRef(source.base)}`
      : `This ${source.kind === "turn" ? "Turn" : "commit"} changed no files`;
  const backButton = <Button onClick={() => showSource(store, UNCOMMITTED)}>Show uncommitted changes</Button>;
  return <EmptyState icon={CircleCheck} title={title} action={backButton} />;
}
