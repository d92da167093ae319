import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { rpc } from "@/rpc";
import { fetchOffsetPages } from "@/rpc/pagination";

// The server sorts by recent use. These hooks use a stable order, so that rows do not move under the pointer.
export function useProjects() {
  return useQuery({
    queryKey: ["project/list", {}, "all"],
    queryFn: async ({ signal }) =>
      (await fetchOffsetPages((offset) => rpc.call("project/list", { offset }, signal)))
        .flatMap((page) => page.projects)
        .sort((a, b) => a.displayName.localeCompare(b.displayName) || a.id.localeCompare(b.id)),
    refetchOnWindowFocus: true,
  });
}

export function useThreads(includeArchived: boolean) {
  return useQuery({
    queryKey: ["thread/list", { includeArchived }, "all"],
    queryFn: async ({ signal }) =>
      (await fetchOffsetPages((offset) => rpc.call("thread/list", { includeArchived, offset }, signal)))
        .flatMap((page) => page.threads)
        .sort((a, b) => a.createdAt.localeCompare(b.createdAt)),
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: true,
  });
}
