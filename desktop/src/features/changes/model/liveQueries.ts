import { replaceEqualDeep } from "@tanstack/react-query";
import { useEffect, useMemo, useRef } from "react";
import { useStore } from "zustand";
import { subscribeToWorkspaceChanges } from "@/frame/watch";
import type { FileDiff, GitDiffParams, GitStatus, GitStatusEntry } from "@/generated/protocol";
import { rpc } from "@/rpc";
import { containsPathOrAncestor, type ListSource, LiveList, type PathEntry } from "./liveList";

export type BranchStatus = Omit<GitStatus, "entries">;

interface SharedList {
  threadId: string;
  list: Pick<LiveList<PathEntry, unknown>, "refresh" | "stop">;
  /** False for the diff of a commit, which workspace changes do not affect. */
  tracksWorkspace: boolean;
  refCount: number;
}

const sharedLists = new Map<string, SharedList>();

export function collectPaths(files: readonly PathEntry[]): string[] {
  return files.flatMap(({ path, originalPath }) => (originalPath ? [path, originalPath] : [path]));
}

/** Refreshes the status and diffs of `threadId` after a mutation, without waiting for the file watcher. */
export function refreshLists(threadId: string, paths?: readonly string[]): Promise<unknown> {
  const activeLists = [...sharedLists.values()].filter(
    (shared) => shared.threadId === threadId && shared.refCount,
  );
  return Promise.all(activeLists.map(({ list }) => list.refresh(paths)));
}

subscribeToWorkspaceChanges(({ threadId, paths, git, overflow }) => {
  for (const shared of sharedLists.values()) {
    if (shared.threadId !== threadId || !shared.refCount || !(shared.tracksWorkspace || overflow)) continue;
    void shared.list.refresh(git || overflow ? undefined : paths);
  }
});

/** Returns the reference-counted list for `key`, shared by all mounted components that use that key. */
function useLiveList<T extends PathEntry, H>(
  key: string,
  threadId: string,
  tracksWorkspace: boolean,
  source: ListSource<T, H>,
) {
  const shared = useMemo(() => {
    const entry = sharedLists.get(key) ?? {
      threadId,
      list: new LiveList(source),
      tracksWorkspace,
      refCount: 0,
    };
    sharedLists.set(key, entry);
    return entry;
    // eslint-disable-next-line react-hooks/exhaustive-deps -- `key` identifies the other arguments
  }, [key]);
  useEffect(() => {
    if (shared.refCount++ === 0) void shared.list.refresh();
    return () => {
      if (--shared.refCount) return;
      shared.list.stop();
      if (sharedLists.get(key) === shared) sharedLists.delete(key);
    };
  }, [key, shared]);
  const list = shared.list as LiveList<T, H>;
  return { ...useStore(list.state), list };
}

export function useGitStatus(threadId: string) {
  const unreadable = useRef<string[]>([]);
  return useLiveList<GitStatusEntry, BranchStatus>(`status ${threadId}`, threadId, true, {
    initialPageLimit: 10,
    async read(request, signal) {
      const page = await rpc.call("git/status", { threadId, limit: 5000, ...request }, signal);
      const { entries, ...head } = page.status;
      // A read of specific paths keeps the unreadable paths outside them.
      const requestedPaths = request.paths && new Set(request.paths);
      const retained = requestedPaths
        ? unreadable.current.filter((path) => !containsPathOrAncestor(requestedPaths, path))
        : [];
      unreadable.current = [...new Set([...retained, ...head.unreadable])];
      return {
        items: entries,
        metadata: { ...head, unreadable: unreadable.current },
        nextCursor: page.nextCursor,
      };
    },
    reconcile: replaceEqualDeep,
  });
}

function countLines(file: FileDiff): number {
  return file.hunks.reduce((count, hunk) => count + hunk.lines.length, 0);
}

export function useDiff(params: GitDiffParams, prepare: ListSource<FileDiff, undefined>["prepare"]) {
  return useLiveList<FileDiff, undefined>(JSON.stringify(params), params.threadId, !params.commit, {
    initialPageLimit: 40,
    prepare,
    async read(request, signal) {
      const page = await rpc.call("git/diff", { ...params, limit: 500, ...request }, signal);
      return { items: page.files, metadata: undefined, nextCursor: page.nextCursor };
    },
    join: (first, rest) => ({ ...rest, hunks: [...first.hunks, ...rest.hunks] }),
    // Keeps the identity of unchanged hunks, and with it their highlighting and the selection.
    reconcile: (previous, updated) =>
      previous.fingerprint === updated.fingerprint &&
      previous.skippedFilter === updated.skippedFilter &&
      // Hunks since the viewed mark also depend on that mark, which the revision covers.
      previous.sinceViewed === updated.sinceViewed &&
      (!updated.sinceViewed || previous.revision === updated.revision) &&
      countLines(previous) === countLines(updated)
        ? replaceEqualDeep(previous, { ...updated, hunks: previous.hunks })
        : updated,
  });
}
