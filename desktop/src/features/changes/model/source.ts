import type { Commit, GitDiffParams, Thread } from "@/generated/protocol";

export type DiffScope = NonNullable<GitDiffParams["scope"]>;

/** Selects the two versions that the Changes tab compares. */
export type DiffSource =
  | { kind: "uncommitted"; scope: DiffScope }
  | { kind: "base"; base: string }
  | { kind: "turn"; turnId: string }
  | { kind: "commit"; commit: Commit };

export const UNCOMMITTED: DiffSource = { kind: "uncommitted", scope: "all" };

/** The server decides which commits count as changes since the Thread's own base. */
export function getDefaultSource({ baseRef }: Pick<Thread, "baseRef">): DiffSource {
  return baseRef ? { kind: "base", base: baseRef } : UNCOMMITTED;
}

export function toDiffParams(threadId: string, source: DiffSource, ignoreWhitespace: boolean): GitDiffParams {
  const common = { threadId, ignoreWhitespace };
  switch (source.kind) {
    case "uncommitted":
      return { ...common, scope: source.scope };
    case "base":
      return { ...common, base: source.base };
    case "turn":
      return { ...common, turnId: source.turnId };
    case "commit":
      return { ...common, commit: source.commit.id };
  }
}

/** Returns the part of `params` that selects the two versions. */
export function getSourceParams({ threadId, scope, base, commit, turnId, checkpointId }: GitDiffParams) {
  return { threadId, scope, base, commit, turnId, checkpointId };
}

export function formatShortRef(ref: string): string {
  return /^[0-9a-f]{40,}$/.test(ref) ? ref.slice(0, 7) : ref.replace(/^refs\/(heads|remotes)\//, "");
}
