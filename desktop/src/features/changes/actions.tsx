import { Minus, Plus, Undo2 } from "lucide-react";
import { requestTrust, runWithForcePrompt, showUndoToast } from "@/frame";
import type { FileDiff, GitBulkParams, GitDiffParams, SelectionParams } from "@/generated/protocol";
import { createCancelledError, hasErrorCode, rpc, RpcFailure } from "@/rpc";
import { confirmAction, formatCount, NameList, runWithProgress, showToast } from "@/ui";
import { splitIntoBatches } from "./model/batches";
import { collectPaths, refreshLists } from "./model/liveQueries";
import { getAvailableActions, type ReviewState } from "./model/review";
import type { DiffScope } from "./model/source";
import { showSource } from "./model/store";

/** A subset of a file's diff, as hunks or lines. */
export type PartialSelection = Pick<SelectionParams, "hunks" | "lines">;

const FILES_PER_REQUEST = 1000;

function describeTarget(files: readonly FileDiff[], part?: PartialSelection): string {
  const name = files.length === 1 ? `${files[0]?.path}` : formatCount(files.length, "file");
  if (!part) return name;
  return `${part.lines ? formatCount(part.lines.length, "line") : "a hunk"} of ${name}`;
}

export async function requireTrust({ project }: ReviewState): Promise<void> {
  if (!(await requestTrust(project))) throw createCancelledError();
}

/** Calls `run` with a progress toast, then refreshes `files` whether or not it succeeded. */
export function runAndRefresh(
  review: ReviewState,
  files: readonly FileDiff[],
  progressLabel: string,
  run: () => Promise<void>,
): Promise<void> {
  return runWithProgress(
    `${progressLabel}…`,
    run().finally(() => refreshLists(review.threadId, collectPaths(files))),
  );
}

async function fetchFileDiffs(
  params: GitDiffParams,
  files: readonly FileDiff[],
): Promise<Map<string, FileDiff>> {
  const diffsByPath = new Map<string, FileDiff>();
  for (let offset = 0; offset < files.length; offset += FILES_PER_REQUEST) {
    const paths = collectPaths(files.slice(offset, offset + FILES_PER_REQUEST));
    for await (const page of rpc.iterPages("git/diff", {
      ...params,
      sinceViewed: false,
      paths,
      limit: 500,
    })) {
      for (const file of page.files) diffsByPath.set(file.path, file);
    }
  }
  return diffsByPath;
}

/**
 * Returns the diffs of `files` in `scope`, whose revisions a git method needs. Throws FILE_CHANGED if a file no
 * longer matches what is displayed.
 */
async function fetchDiffsInScope(
  review: ReviewState,
  files: readonly FileDiff[],
  scope: DiffScope,
): Promise<readonly FileDiff[]> {
  if (review.params.scope === scope) return files;
  const scopedDiffs = await fetchFileDiffs({ threadId: review.threadId, scope }, files);
  const createMismatchTest = (diffs: typeof scopedDiffs) => (file: FileDiff) =>
    diffs.get(file.path)?.fingerprint !== file.fingerprint;
  // A matching fingerprint proves that the file is unchanged, so only the others are fetched again.
  const unverifiedFiles = files.filter(createMismatchTest(scopedDiffs));
  const changedFile = unverifiedFiles.find(
    createMismatchTest(await fetchFileDiffs(review.params, unverifiedFiles)),
  );
  if (changedFile)
    throw new RpcFailure("FILE_CHANGED", `${changedFile.path} has just changed. Look at it again first.`);
  return [...scopedDiffs.values()];
}

/** Calls `mutate(false)`. If a git filter prevents an exact discard, asks for confirmation and calls `mutate(true)`. */
async function runWithOverwritePrompt<T>(mutate: (overwrite: boolean) => Promise<T>): Promise<T> {
  try {
    return await mutate(false);
  } catch (error) {
    if (!hasErrorCode(error, "CONFLICT") || !error.details.overwritable) throw error;
    const prompt = { title: "Discard anyway?", body: error.message, action: "Discard anyway" };
    if (!(await confirmAction({ ...prompt, danger: true }))) throw createCancelledError();
    return mutate(true);
  }
}

/**
 * Applies `action` to `diffs` in as few requests as the protocol's limits allow, calling `onBatchApplied` after
 * each.
 */
async function applyGitAction(
  threadId: string,
  action: GitBulkParams["action"],
  scope: DiffScope | undefined,
  diffs: readonly FileDiff[],
  part?: PartialSelection,
  onBatchApplied?: (undoId: string, fileCount: number) => void,
): Promise<void> {
  for (const files of splitIntoBatches(
    diffs.map(({ path, revision }) => ({ path, expectedRevision: revision })),
  )) {
    const { undoId } = await runWithOverwritePrompt((overwrite) =>
      runWithForcePrompt((force) => {
        if (files.length > 1)
          return rpc.call("git/bulk", { threadId, action, scope, files, force, overwrite });
        return rpc.call(`git/${action}`, {
          threadId,
          ...files[0]!,
          ...part,
          force,
          ...(action === "discard" && { scope, overwrite }),
        });
      }),
    );
    onBatchApplied?.(undoId, files.length);
  }
}

/** Clears a selection that was acted on. A second press of the same key must not reach the whole file. */
function consumeSelection({ store }: ReviewState): void {
  store.setState({ selection: undefined, targetChangedAt: Date.now() });
}

/** Stages or unstages `files`, or `part` of one, and returns the id of each undo entry. */
export async function setStaged(
  review: ReviewState,
  files: readonly FileDiff[],
  staged: boolean,
  part?: PartialSelection,
): Promise<string[]> {
  const { threadId } = review;
  const undoIds: string[] = [];
  const scope = staged ? "working" : "staged";
  await requireTrust(review);
  await runAndRefresh(
    review,
    files,
    `${staged ? "Staging" : "Unstaging"} ${describeTarget(files, part)}`,
    async () => {
      await applyGitAction(
        threadId,
        staged ? "stage" : "unstage",
        scope,
        await fetchDiffsInScope(review, files, scope),
        part,
        (undoId) => undoIds.push(undoId),
      );
      if (part && review.params.scope !== scope) {
        showSource(review.store, { kind: "uncommitted", scope }, files[0]?.path);
        showToast(`Staged ${describeTarget(files, part)}. Showing what is still unstaged.`);
      }
      if (part?.lines) consumeSelection(review);
    },
  );
  return undoIds;
}

export async function discardChanges(
  review: ReviewState,
  files: readonly FileDiff[],
  part?: PartialSelection,
) {
  const { threadId, params } = review;
  const description = describeTarget(files, part);
  const newFiles = part ? [] : files.filter(({ oldMode }) => !oldMode);
  const body = (
    <>
      {files.length > 1 && <NameList heading="Files" names={files.map(({ path }) => path)} />}
      <p>
        {newFiles.length > 0 &&
          `${files.length > 1 ? formatCount(newFiles.length, "new file") : "This new file"} will be deleted. `}
        You can undo this, now or later from the undo history.
      </p>
    </>
  );
  const title = part ? `Discard ${description}?` : `Discard the changes to ${description}?`;
  await requireTrust(review);
  if (!(await confirmAction({ title, body, action: "Discard", danger: true }))) return;
  const undoIds: string[] = [];
  let discardedCount = 0;
  function recordBatch(undoId: string, fileCount: number) {
    undoIds.push(undoId);
    discardedCount += fileCount;
  }
  try {
    await runAndRefresh(review, files, `Discarding ${description}`, async () => {
      await applyGitAction(threadId, "discard", params.scope, files, part, recordBatch);
      if (part?.lines) consumeSelection(review);
    });
  } finally {
    if (discardedCount)
      showUndoToast(
        `Discarded ${describeTarget(files.slice(0, discardedCount), part)}`,
        threadId,
        ...undoIds,
      );
  }
}

/** Switches to the unstaged scope, because the hunks of the current view cannot be staged. */
function showUnstaged({ store, source }: ReviewState, file: FileDiff): void {
  showSource(store, { kind: "uncommitted", scope: "working" }, file.path);
  const otherLineKind = source.kind === "base" ? "committed" : "staged";
  showToast(`That view mixes ${otherLineKind} lines with unstaged ones. Choose what to stage here.`, {
    tone: "accent",
  });
}

/** Returns the actions on a whole file, for its menu and shortcuts. */
export function getFileActions(review: ReviewState, file: FileDiff) {
  const { staged, discard: canDiscard } = getAvailableActions(review, file);
  return [
    staged &&
      staged !== "all" && {
        label: "Stage file",
        icon: Plus,
        keys: "s",
        run: () => setStaged(review, [file], true),
      },
    staged &&
      staged !== "none" && {
        label: "Unstage file",
        icon: Minus,
        keys: "u",
        run: () => setStaged(review, [file], false),
      },
    canDiscard && {
      label: "Discard changes…",
      icon: Undo2,
      keys: "d",
      danger: true,
      run: () => discardChanges(review, [file]),
    },
  ].filter((action) => !!action);
}

/** Returns the actions on `part` of a file. An action with a `labelSuffix` only switches to another view. */
export function getSelectionActions(review: ReviewState, file: FileDiff, part: PartialSelection) {
  const available = getAvailableActions(review, file);
  return [
    available.discardPart && {
      verb: "Discard",
      icon: Undo2,
      keys: "d",
      run: () => discardChanges(review, [file], part),
    },
    available.stagePart && {
      verb: "Stage",
      icon: Plus,
      keys: "s",
      run: () => setStaged(review, [file], true, part),
    },
    available.stageInUnstagedView && {
      verb: "Stage",
      labelSuffix: "…",
      icon: Plus,
      keys: "s",
      run: () => showUnstaged(review, file),
    },
    available.unstagePart && {
      verb: "Unstage",
      icon: Minus,
      keys: "u",
      run: () => setStaged(review, [file], false, part),
    },
  ].filter((action) => !!action);
}
