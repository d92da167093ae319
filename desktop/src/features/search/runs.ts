import { createStore } from "zustand/vanilla";
import type { KeptSearch, SearchFailure, SearchReport, SearchSpecInput } from "@/generated/protocol";
import type { RpcClient } from "@/rpc/client";
import { hasErrorCode } from "@/rpc/errors";
import { EMPTY_FORM, type SearchRequest } from "./request";
import { applyProgress, INITIAL_STAGES, markStopped, type Stage } from "./stages";

export interface RunOptions {
  threadId?: string;
  spec?: SearchSpecInput;
  refresh?: boolean;
}

/** The search that the tab displays. */
export type SearchRun = { id: string; request: SearchRequest; options: RunOptions } & (
  | { state: "running" | "cancelled"; stages: Stage[] }
  | { state: "answered"; outcome: SearchReport | SearchFailure; storedAt?: string }
  | { state: "refused"; error: unknown }
);

/** Creates the store of the displayed search. Starting or loading a search cancels the previous one. */
export function createSearchRunner(rpc: Pick<RpcClient, "call" | "on">) {
  const store = createStore<SearchRun | undefined>(() => undefined);
  const setRun = (run: SearchRun) => store.setState(run, true);
  let controller = new AbortController();

  function cancelSearch(): void {
    controller.abort();
    controller = new AbortController();
    const run = store.getState();
    if (run?.state === "running") setRun({ ...run, state: "cancelled", stages: markStopped(run.stages) });
  }

  async function startSearch(request: SearchRequest, options: RunOptions): Promise<void> {
    cancelSearch();
    const { signal } = controller;
    const baseRun = { id: crypto.randomUUID(), request, options };
    setRun({ ...baseRun, state: "running", stages: INITIAL_STAGES });
    const unsubscribe = rpc.on("search.progress", (progress) => {
      const run = store.getState();
      if (run?.id === progress.runId && run.state === "running")
        setRun({ ...run, stages: applyProgress(run.stages, progress) });
    });
    const params = { ...request, ...options, runId: baseRun.id, diagnostics: true };
    const finishedRun = await rpc.call("search/run", params, signal).then(
      (outcome): SearchRun => ({ ...baseRun, state: "answered", outcome }),
      (error: unknown): SearchRun =>
        hasErrorCode(error, "SEARCH_FAILED")
          ? { ...baseRun, state: "answered", outcome: error.details as unknown as SearchFailure }
          : { ...baseRun, state: "refused", error },
    );
    unsubscribe();
    if (!signal.aborted) setRun(finishedRun);
  }

  async function loadSearch(turnId: string): Promise<SearchRequest | undefined> {
    cancelSearch();
    const [item] = (await rpc.call("turn/read", { turnId }, controller.signal)).items;
    if (!item) return undefined;
    const stored = item.payload as Partial<KeptSearch> & Pick<KeptSearch, "query" | "report">;
    const { query, repositories = [], projectIds = [], maxResults = EMPTY_FORM.maxResults, report } = stored;
    const request = { query, repositories, projectIds, maxResults };
    setRun({
      id: turnId,
      request,
      options: {},
      state: "answered",
      outcome: report,
      storedAt: item.createdAt,
    });
    return request;
  }

  return { store, start: startSearch, cancel: cancelSearch, load: loadSearch };
}
