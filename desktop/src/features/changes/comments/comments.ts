import { useQuery } from "@tanstack/react-query";
import { createContext, useMemo } from "react";
import { useWorkspaceChanged } from "@/frame";
import type { Comment } from "@/generated/protocol";
import { invalidateQueries, rpc } from "@/rpc";
import { fetchOffsetPages } from "@/rpc/pagination";
import { groupBy } from "@/ui/groupBy";

/** Saved comments, grouped by file path. */
export type CommentsByPath = ReadonlyMap<string, Comment[]>;

export const CommentsContext = createContext<CommentsByPath>(new Map());

export function useLiveComments(threadId: string): CommentsByPath {
  const { data } = useQuery({
    queryKey: ["comment/list", { threadId }, "all"],
    queryFn: async ({ signal }) =>
      (await fetchOffsetPages((offset) => rpc.call("comment/list", { threadId, offset }, signal))).flatMap(
        (page) => page.comments,
      ),
    refetchOnWindowFocus: true,
  });
  const byPath = useMemo(() => groupBy(data ?? [], ({ path }) => path), [data]);
  useWorkspaceChanged(() => void (byPath.size && invalidateQueries("comment/list", { threadId })));
  return byPath;
}

export async function exportComments(threadId: string): Promise<string[]> {
  const pages = await fetchOffsetPages((offset) => rpc.call("review/export", { threadId, offset }));
  return pages.map(({ markdown }) => markdown);
}
