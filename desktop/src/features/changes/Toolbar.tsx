import {
  Columns2,
  Eye,
  GitMerge,
  History,
  List,
  MessageSquareText,
  Rows2,
  Send,
  SlidersHorizontal,
} from "lucide-react";
import { use, useState } from "react";
import { useCommands, useWorkspace } from "@/frame";
import type { FileDiff } from "@/generated/protocol";
import { Badge, Button, IconButton, Menu, SegmentedControl } from "@/ui";
import { createLazyComponent } from "@/ui/lazyComponent";
import { CommentsContext } from "./comments/comments";
import { useViewOptions } from "./model/options";
import { useReview } from "./model/review";
import { showSource, useChanges } from "./model/store";
import { SourceMenu } from "./SourceMenu";
import { setCollapsed } from "./viewActions";

const CommentsDialog = createLazyComponent(
  async () => (await import("./comments/CommentsDialog")).CommentsDialog,
);
const UndoHistory = createLazyComponent(async () => (await import("./UndoHistory")).UndoHistory);

const SCOPES = [
  { value: "all", label: "All" },
  { value: "working", label: "Unstaged" },
  { value: "staged", label: "Staged" },
] as const;

const LAYOUTS = [
  { value: "unified", title: "Unified", label: <Rows2 role="img" aria-label="Unified" /> },
  { value: "split", title: "Split", label: <Columns2 role="img" aria-label="Split" /> },
] as const;

export function Toolbar({ files }: { files: readonly FileDiff[] }) {
  const { thread, project } = useWorkspace();
  const review = useReview();
  const { threadId, store, source } = review;
  const options = useViewOptions();
  const [dialog, setDialog] = useState<"comments" | "undo">();
  const unresolvedCount = [...use(CommentsContext).values()]
    .flat()
    .filter(({ resolved }) => !resolved).length;
  const listInFront = useChanges((state) => state.listOverlayOpen);
  const otherLayout = options.layout === "split" ? "unified" : "split";

  const switchLayout = () => options.setLayout(otherLayout);

  const toggles = [
    {
      label: "Only what changed since I last looked",
      checked: options.hideViewed,
      set: options.setHideViewed,
    },
    { label: "Ignore white space", checked: options.ignoreWhitespace, set: options.setIgnoreWhitespace },
    { label: "List files as a tree", checked: options.listAsTree, set: options.setListAsTree },
    { label: "Hide the file list", checked: options.listHidden, set: options.setListHidden },
  ].map(({ label, checked, set }) => ({ label, checked, run: () => set(!checked) }));
  const collapseActions = [
    { label: "Collapse all files", run: () => setCollapsed(review, files, true) },
    { label: "Expand all files", run: () => setCollapsed(review, files, false) },
  ];
  const group = "Changes";
  useCommands([
    {
      group,
      title: `Show the diff ${otherLayout}`,
      icon: Columns2,
      keys: "t",
      run: switchLayout,
    },
    ...toggles.map(({ label, checked, run }) => ({
      group,
      title: `${label}: turn ${checked ? "off" : "on"}`,
      run,
    })),
    ...collapseActions.map(({ label, run }) => ({ group, title: label, run })),
    { group, title: "Review comments", icon: MessageSquareText, run: () => setDialog("comments") },
    unresolvedCount > 0 && {
      group,
      title: "Send the review comments to the agent",
      icon: Send,
      run: async () => (await import("./comments/CommentsDialog")).sendComments(threadId),
    },
    { group, title: "Undo history", icon: History, run: () => setDialog("undo") },
  ]);

  return (
    <div className="toolbar changes-toolbar">
      {!options.listHidden && (
        <IconButton
          className="changes-list-toggle"
          icon={List}
          label="Show the file list"
          aria-pressed={!!listInFront}
          onClick={() => store.setState({ listOverlayOpen: !listInFront })}
        />
      )}
      <SourceMenu />
      {source.kind === "uncommitted" && (
        <SegmentedControl
          label="Scope"
          value={source.scope}
          options={SCOPES}
          onChange={(scope) => showSource(store, { ...source, scope })}
        />
      )}
      {options.ignoreWhitespace && (
        <Badge
          tone="warning"
          title="Some changes are hidden, so nothing can be staged or discarded from this view."
        >
          White space ignored
        </Badge>
      )}
      <span className="grow" />
      <ViewedProgress files={files} />
      <Button
        variant="ghost"
        icon={MessageSquareText}
        aria-label={`Review comments: ${unresolvedCount} open`}
        title="Review comments"
        onClick={() => setDialog("comments")}
      >
        {unresolvedCount > 0 && unresolvedCount}
      </Button>
      <IconButton icon={History} label="Undo history" onClick={() => setDialog("undo")} />
      <SegmentedControl
        label="Layout"
        value={options.layout}
        options={LAYOUTS}
        onChange={options.setLayout}
      />
      <Menu
        items={[
          { label: "Split", keys: "t", checked: options.layout === "split", run: switchLayout },
          ...toggles,
          "separator",
          ...collapseActions,
        ]}
      >
        <IconButton icon={SlidersHorizontal} label="View options" />
      </Menu>
      {thread.worktreePath && (
        <Button
          variant="primary"
          icon={GitMerge}
          onClick={() =>
            void import("@/frame/worktrees").then(({ mergeWorktree }) => mergeWorktree(thread, project))
          }
        >
          Merge…
        </Button>
      )}
      {dialog === "comments" && <CommentsDialog close={() => setDialog(undefined)} />}
      {dialog === "undo" && <UndoHistory threadId={threadId} close={() => setDialog(undefined)} />}
    </div>
  );
}

function ViewedProgress({ files }: { files: readonly FileDiff[] }) {
  const { hideViewed, setHideViewed } = useViewOptions();
  const viewedCount = files.filter((file) => file.viewed === "yes").length;
  if (!files.length) return null;
  return (
    <Button
      variant="ghost"
      className="changes-progress"
      icon={Eye}
      title="Show only what changed since I last looked"
      aria-pressed={hideViewed}
      onClick={() => setHideViewed(!hideViewed)}
    >
      <span>
        {viewedCount.toLocaleString("en")} / {files.length.toLocaleString("en")}
        <span className="changes-wide-only"> viewed</span>
      </span>
      <progress className="changes-wide-only" aria-hidden value={viewedCount} max={files.length} />
    </Button>
  );
}
