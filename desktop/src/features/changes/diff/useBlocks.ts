import { use, useMemo, useState } from "react";
import type { FileDiff } from "@/generated/protocol";
import { useAnalysis } from "../analysis/state";
import { CommentsContext } from "../comments/comments";
import { type CommentOrDraft, insertCommentBlocks } from "../comments/anchoring";
import { useDrafts } from "../comments/drafts";
import { type Block, buildBlocks, getContextKey, getImageMimeType } from "../model/blocks";
import { useReview } from "../model/review";
import { useChanges } from "../model/store";
import { getCollapseKey } from "../viewActions";

interface FileLayout {
  inputs: unknown[];
  blocks: Block[];
  collapsed: boolean;
}

/** Returns the blocks of all `files`, memoized per file, and the comment that is being written. */
export function useBlocks(files: readonly FileDiff[], split: boolean) {
  const commentsByPath = use(CommentsContext);
  const collapsedFiles = useChanges((state) => state.collapsedFiles);
  const expandedContexts = useChanges((state) => state.expandedContexts);
  const draftLocations = useChanges((state) => state.draftLocations);
  const activeEditor = useChanges((state) => state.activeEditor);
  const drafts = useDrafts(useReview().threadId);
  const { generated, moveFolds } = useAnalysis();
  const [cache] = useState(() => new WeakMap<FileDiff, FileLayout>());
  const dockableId = activeEditor?.isDockable ? activeEditor.id : undefined;

  const layout = useMemo(() => {
    function computeFileLayout(file: FileDiff): FileLayout {
      const collapsed =
        collapsedFiles[getCollapseKey(file)] ?? (file.viewed === "yes" || !!generated?.get(file.path));
      const foldMoves = moveFolds?.get(file.path);
      const context = expandedContexts[getContextKey(file)];
      const comments: CommentOrDraft[] = [
        ...(commentsByPath.get(file.path) ?? []),
        ...drafts.filter(({ path }) => path === file.path),
      ];
      const commentInputs = comments.flatMap((comment) => [comment, draftLocations[comment.id], dockableId]);
      const inputs = [split, collapsed, context, foldMoves, ...commentInputs];
      const cached = cache.get(file);
      if (
        cached?.inputs.length === inputs.length &&
        cached.inputs.every((input, index) => input === inputs[index])
      )
        return cached;

      let blocks = buildBlocks(file, { split, collapsed, expandedContext: context });
      if (comments.length) blocks = insertCommentBlocks(blocks, comments, draftLocations, dockableId);
      if (foldMoves && !collapsed) blocks = foldMoves(blocks);
      if (!getFileNotes(file).length) blocks = blocks.filter(({ kind }) => kind !== "notes");
      const fileLayout = { inputs, blocks, collapsed };
      cache.set(file, fileLayout);
      return fileLayout;
    }
    const byFile = new Map(files.map((file) => [file, computeFileLayout(file)]));
    return { blocks: [...byFile.values()].flatMap(({ blocks }) => blocks), byFile };
  }, [
    files,
    split,
    commentsByPath,
    collapsedFiles,
    expandedContexts,
    drafts,
    draftLocations,
    dockableId,
    generated,
    moveFolds,
    cache,
  ]);

  const activeComment =
    activeEditor &&
    [...drafts, ...[...commentsByPath.values()].flat()].find(({ id }) => id === activeEditor.id);
  return { ...layout, activeComment };
}

/** Returns the server's notes on `file`, or else the reason why it has no lines. */
export function getFileNotes(file: FileDiff): string[] {
  if (file.sinceViewed) return ["These are the lines that changed since you last looked.", ...file.notes];
  if (file.binary && !getImageMimeType(file.path)) return ["This is a binary file.", ...file.notes];
  if (file.notes.length || file.hunks.length || file.binary) return file.notes;
  return [file.originalPath ? "The text is unchanged." : "There are no lines to show."];
}
