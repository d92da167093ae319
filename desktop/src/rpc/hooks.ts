import {
  type keepPreviousData,
  useInfiniteQuery,
  useQuery,
  type UseQueryOptions,
} from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import { useStore } from "zustand";
import type { MethodParams, MethodResults, Notifications } from "@/generated/protocol";
import type { ConnectionState, Method, PagedMethod } from "./client";

import { queryClient, rpc } from "./instance";

export type QueryOptions<M extends Method> = Omit<UseQueryOptions<MethodResults[M]>, "queryKey" | "queryFn">;

/** Creates query options keyed by `method` and `params`, so a late response is never cached for another Thread. */
export function createRpcQuery<M extends Method>(method: M, params: MethodParams[M]) {
  return {
    queryKey: [method, params],
    queryFn: ({ signal }: { signal: AbortSignal }) => rpc.call(method, params, signal),
  };
}

export function useRpc<M extends Method>(method: M, params: MethodParams[M], options?: QueryOptions<M>) {
  return useQuery<MethodResults[M]>({ ...createRpcQuery(method, params), ...options });
}

interface PagesOptions {
  enabled?: boolean;
  gcTime?: number;
  placeholderData?: typeof keepPreviousData;
}

/** Queries a cursor-paginated method. `fetchNextPage` loads the next page. */
export function useRpcPages<M extends PagedMethod>(
  method: M,
  params: MethodParams[M],
  options?: PagesOptions,
) {
  return useInfiniteQuery({
    queryKey: [method, params, "pages"],
    queryFn: ({ pageParam, signal }) => rpc.call(method, { ...params, cursor: pageParam }, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.nextCursor,
    ...options,
  });
}

/** Refetches every query of `method` whose params include `params`. */
export function invalidateQueries<M extends Method>(method: M, params: Partial<MethodParams[M]> = {}) {
  return queryClient.invalidateQueries({ queryKey: [method, params] });
}

export function useConnection(): ConnectionState {
  return useStore(rpc.connection);
}

export function useNotification<N extends keyof Notifications>(
  name: N,
  listener: (params: Notifications[N]) => void,
): void {
  const handleEvent = useEffectEvent(listener);
  useEffect(() => rpc.on(name, (params) => handleEvent(params)), [name]);
}
