import { Ellipsis, Minus, Plus, Undo2 } from "lucide-react";
import { useRef } from "react";
import { useCommands } from "@/frame";
import type { FileDiff } from "@/generated/protocol";
import { formatCount, IconButton, Menu, SegmentedControl } from "@/ui";
import { createLazyComponent } from "@/ui/lazyComponent";
import { discardChanges, setStaged } from "../actions";
import { DiffStat, OptimisticCheckbox } from "../fileControls";
import { FindingPanel } from "../findings/slots";
import type { BranchStatus } from "../model/liveQueries";
import { useViewOptions } from "../model/options";
import { getAvailableActions, useReview } from "../model/review";
import { focusInPanel, useChanges } from "../model/store";
import { CommitBox } from "./CommitBox";
import { FileList } from "./FileList";

const CommitList = createLazyComponent<object>(async () => (await import("./CommitList")).CommitList);
const FileTree = createLazyComponent(
  async () => (await import("./FileTree")).FileTree,
  () => <div className="grow" />,
);

const PANELS = [
  { value: "files", label: "Files" },
  { value: "commits", label: "Commits" },
] as const;

interface ChangesPanelProps {
  files: readonly FileDiff[];
  /** The files that pass the filters. */
  visibleFiles: readonly FileDiff[];
  complete: boolean;
  branch?: BranchStatus;
}

export function ChangesPanel({ files, visibleFiles, complete, branch }: ChangesPanelProps) {
  const { store, source } = useReview();
  const panel = useChanges((state) => state.panel);
  const filter = useChanges((state) => state.filter);
  const isOverlayOpen = useChanges((state) => state.listOverlayOpen);
  const { listAsTree } = useViewOptions();
  const filterField = useRef<HTMLInputElement>(null);
  useCommands([
    panel === "files" && {
      group: "Changes",
      title: "Filter files",
      keys: "/",
      run: () => focusInPanel(store, filterField.current),
    },
  ]);
  return (
    <div className="changes-panel column grow" data-overlay-open={isOverlayOpen || undefined}>
      <div className="changes-panel-header">
        <SegmentedControl
          label="List"
          value={panel}
          options={PANELS}
          onChange={(next) => store.setState({ panel: next, historyPath: undefined })}
        />
        {panel === "files" && (
          <input
            ref={filterField}
            className="input"
            type="search"
            aria-label="Filter files"
            placeholder="Filter files"
            title="Text or globs, such as *.py !tests/"
            value={filter}
            onChange={(event) => store.setState({ filter: event.target.value })}
          />
        )}
      </div>
      {panel === "commits" ? (
        <CommitList />
      ) : (
        <>
          <FindingPanel files={files} />
          {visibleFiles.length > 0 && (
            <FileListHeader files={visibleFiles} total={files.length} complete={complete} />
          )}
          {listAsTree ? <FileTree files={visibleFiles} /> : <FileList files={visibleFiles} />}
          {(source.kind === "uncommitted" || source.kind === "base") && (
            <CommitBox
              branch={branch}
              allFiles={
                complete && visibleFiles.length === files.length && !files.some((file) => file.sinceViewed)
                  ? files
                  : []
              }
            />
          )}
        </>
      )}
    </div>
  );
}

/** Renders the totals and bulk actions. The actions apply only to the filtered `files`. */
function FileListHeader({
  files,
  total,
  complete,
}: {
  files: readonly FileDiff[];
  total: number;
  complete: boolean;
}) {
  const review = useReview();
  const fileActions = files.map((file) => ({ file, ...getAvailableActions(review, file) }));
  const filterFiles = (predicate: (available: (typeof fileActions)[number]) => unknown) =>
    fileActions.filter(predicate).map(({ file }) => file);
  const unstaged = filterFiles(
    ({ staged, resolve, file }) => staged && staged !== "all" && !resolve && file.nested !== "repository",
  );
  const staged = filterFiles(({ staged }) => staged && staged !== "none");
  const discardable = filterFiles((available) => available.discard);
  const sumLines = (count: "additions" | "deletions") =>
    files.reduce((total, file) => total + file[count], 0);
  const actions = [
    unstaged.length > 0 && { label: "Stage all", icon: Plus, run: () => setStaged(review, unstaged, true) },
    staged.length > 0 && { label: "Unstage all", icon: Minus, run: () => setStaged(review, staged, false) },
    discardable.length > 0 && {
      label: "Discard all…",
      icon: Undo2,
      danger: true,
      run: () => discardChanges(review, discardable),
    },
  ].filter((action) => !!action);
  useCommands(actions.map(({ label, icon, run }) => ({ group: "Changes", title: label, icon, run })));
  return (
    <div className="changes-summary row">
      {staged.length + unstaged.length > 0 && (
        <OptimisticCheckbox
          label="Stage all"
          state={!unstaged.length ? "all" : staged.length ? "part" : "none"}
          onChange={(checked) => setStaged(review, checked ? unstaged : staged, checked)}
        />
      )}
      <strong className="grow truncate">
        {files.length < total && `${files.length.toLocaleString("en")} of `}
        {formatCount(total, "changed file")}
        {!complete && " so far"}
      </strong>
      <DiffStat additions={sumLines("additions")} deletions={sumLines("deletions")} />
      {actions.length > 0 && (
        <Menu items={actions}>
          <IconButton small icon={Ellipsis} label="Actions for all files" />
        </Menu>
      )}
    </div>
  );
}
