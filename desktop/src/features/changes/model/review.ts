import { createContext, use } from "react";
import type { FileDiff, GitDiffParams, GitStatusEntry, Project } from "@/generated/protocol";
import type { DiffScope, DiffSource } from "./source";
import type { ChangesStore } from "./store";

/** The context shared by the components of the Changes tab. */
export interface ReviewState {
  threadId: string;
  project: Project;
  store: ChangesStore;
  source: DiffSource;
  params: GitDiffParams;
  status: ReadonlyMap<string, GitStatusEntry>;
}

export const ReviewContext = createContext<ReviewState | undefined>(undefined);

export function useReview(): ReviewState {
  return use(ReviewContext)!;
}

export type StagedState = "none" | "part" | "all";

export function getStagedState(entry: GitStatusEntry): StagedState {
  if (entry.kind === "conflicted" || " ?".includes(entry.indexStatus)) return "none";
  return entry.worktreeStatus === " " ? "all" : "part";
}

export function listConflictedPaths({ status }: ReviewState): string[] {
  return [...status.values()].filter(({ kind }) => kind === "conflicted").map(({ path }) => path);
}

/** Returns the actions to display for `file` in the current view. The server decides whether one is allowed. */
export function getAvailableActions({ source, params, status }: ReviewState, file: FileDiff) {
  const entry = status.get(file.path);
  const isEditable =
    !params.ignoreWhitespace &&
    !file.sinceViewed &&
    (source.kind === "uncommitted" || source.kind === "base");
  const staged = isEditable && entry ? getStagedState(entry) : undefined;
  const scope =
    isEditable && source.kind === "uncommitted" && file.status !== "conflicted" ? source.scope : undefined;
  const discard = !!scope && !file.nested && (scope !== "staged" || staged === "all");
  const hunksApplyIn = (target: DiffScope) => !!scope && file.hunkScopes.includes(target);
  const stagePart = hunksApplyIn("working");
  // A diff against a base has no scope once part of it is committed, yet its file may have unstaged hunks.
  const hasOtherHunks = source.kind === "base" ? !file.nested : hunksApplyIn("all");
  const resolve = isEditable && entry?.kind === "conflicted";
  return {
    /** Undefined where the file cannot be staged from this view. */
    staged,
    discard,
    discardPart: discard && hunksApplyIn(scope),
    stagePart,
    /** The file has unstaged hunks, but they differ from the hunks of this view. */
    stageInUnstagedView:
      hasOtherHunks && !stagePart && !resolve && scope !== "staged" && !!staged && staged !== "all",
    unstagePart: scope === "staged" && hunksApplyIn(scope),
    resolve,
  };
}
