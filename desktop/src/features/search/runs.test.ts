import { expect, test } from "vitest";
import type { SearchProgress } from "@/generated/protocol";
import { RpcFailure } from "@/rpc/errors";
import { createSearchRunner } from "./runs";

const REQUEST = { query: "a queue", repositories: [], projectIds: [], maxResults: 3 };

/** Creates a run store with a mock client, whose calls the test settles in any order. */
function createFixture() {
  const calls: {
    runId: string;
    signal: AbortSignal;
    resolve(value: unknown): void;
    reject(value: unknown): void;
  }[] = [];
  const listeners = new Set<(progress: Partial<SearchProgress>) => void>();
  const runs = createSearchRunner({
    call: (_: string, { runId }: { runId: string }, signal: AbortSignal) =>
      new Promise((resolve, reject) => calls.push({ runId, signal, resolve, reject })),
    on: (_: string, listener: () => void) => (listeners.add(listener), () => listeners.delete(listener)),
  } as never);
  const emitProgress = (progress: Partial<SearchProgress>) =>
    listeners.forEach((listener) => listener(progress));
  const getStatuses = () => {
    const run = runs.store.getState();
    return run && "stages" in run ? run.stages.slice(0, 2).map(({ status }) => status) : [];
  };
  return { runs, calls, emitProgress, getStatuses };
}

test("stages follow their own run, and stop on cancel", () => {
  const { runs, calls, emitProgress, getStatuses } = createFixture();
  void runs.start(REQUEST, {});
  emitProgress({ runId: calls[0]?.runId, stage: "parse", status: "running" });
  emitProgress({ runId: "another", stage: "discovery", status: "running" });
  expect(getStatuses()).toEqual(["running", "not_started"]);
  runs.cancel();
  expect(calls[0]?.signal.aborted).toBe(true);
  expect(getStatuses()).toEqual(["stopped", "not_started"]);
});

test("a late reply never replaces a later search", async () => {
  const { runs, calls } = createFixture();
  const pendingRuns = [runs.start(REQUEST, {}), runs.start(REQUEST, {})];
  calls[1]?.resolve({ summary: "second" });
  calls[0]?.resolve({ summary: "first" });
  await Promise.all(pendingRuns);
  expect(runs.store.getState()).toMatchObject({ outcome: { summary: "second" } });
});

test.each([
  ["SEARCH_FAILED", { state: "answered", outcome: { status: "failed" } }],
  ["DISCONNECTED", { state: "refused" }],
] as const)("a search that ends in %s is shown as %j", async (code, expected) => {
  const { runs, calls } = createFixture();
  const run = runs.start(REQUEST, {});
  calls[0]?.reject(new RpcFailure(code, "No.", { status: "failed" }));
  await run;
  expect(runs.store.getState()).toMatchObject(expected);
});
