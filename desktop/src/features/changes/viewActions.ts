// Actions that change how a diff is displayed. None of them modifies the workspace.
import { openFile } from "@/frame";
import type { FileDiff } from "@/generated/protocol";
import { rpc } from "@/rpc";
import { getContextKey, type LineRange } from "./model/blocks";
import { readLines } from "./model/contents";
import { collectPaths, refreshLists } from "./model/liveQueries";
import type { ReviewState } from "./model/review";
import { getSourceParams } from "./model/source";

/** Collapses or expands `files`. Without `collapsed`, they follow their viewed marks again. */
export function setCollapsed({ store }: ReviewState, files: readonly FileDiff[], collapsed?: boolean): void {
  const updates = Object.fromEntries(files.map((file) => [getCollapseKey(file), collapsed]));
  store.setState((state) => ({ collapsedFiles: { ...state.collapsedFiles, ...updates } }));
}

export function getCollapseKey({ path, fingerprint }: FileDiff): string {
  return `${fingerprint} ${path}`;
}

/** Marks the displayed versions of `file` and `others` as viewed, or clears their marks. */
export async function markViewed(
  review: ReviewState,
  file: FileDiff,
  viewed: boolean,
  others: readonly FileDiff[] = [],
): Promise<void> {
  const identifyFile = ({ path, fingerprint }: FileDiff) => ({ path, fingerprint });
  const otherFiles = others.map(identifyFile);
  await rpc.call("review/mark", {
    ...getSourceParams(review.params),
    ...identifyFile(file),
    otherFiles,
    viewed,
  });
  await refreshLists(review.threadId, others.length ? undefined : collectPaths([file]));
  setCollapsed(review, [file, ...others]);
}

export async function expandContext(
  { threadId, store }: ReviewState,
  file: FileDiff,
  range: LineRange,
): Promise<void> {
  if (!file.oldBlob) return;
  const oldLines = await readLines({ threadId, path: file.path, blob: file.oldBlob });
  const key = getContextKey(file);
  store.setState(({ expandedContexts }) => ({
    expandedContexts: {
      ...expandedContexts,
      [key]: { oldLines, ranges: [...(expandedContexts[key]?.ranges ?? []), range] },
    },
  }));
}

export function openInEditor(file: FileDiff, line?: number | null): void {
  const firstChange = file.hunks[0]?.lines.find(({ kind }) => kind === "addition")?.newLine;
  openFile({ path: file.path, line: line ?? firstChange ?? file.hunks[0]?.newStart });
}
