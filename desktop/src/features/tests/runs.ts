import { create } from "zustand";
import { MAX_SELECTED_TESTS, MAX_TEST_TIMEOUT_SECONDS } from "@/generated/limits";
import type { Item, TestCommand } from "@/generated/protocol";
import { hasErrorCode, invalidateQueries, rpc, useRpc } from "@/rpc";
import { getPreference, setPreference } from "@/ui/preferences";

const MAX_OUTPUT_CHARS = 128 * 1024;
const RENDER_THROTTLE_MS = 80;
const HISTORY_LENGTH = 100;

/** A test run without a stored result: running, cancelled, or rejected by the server. */
export interface Attempt {
  command: TestCommand;
  state: "running" | "cancelled" | "refused";
  startedAt: number;
  output: string;
  error?: unknown;
  stop(): void;
}

/** The current attempt by Thread id. A run continues while another Thread is selected. */
export const useAttempts = create<Record<string, Attempt | undefined>>(() => ({}));

// Also covers runs started by the CLI or an agent.
rpc.on("item.created", ({ threadId, payload }) => {
  if ((payload.item as Item).kind !== "test_result") return;
  void invalidateQueries("test/history", { threadId });
  // A stopped run stores the results that it has, and they replace its live output.
  if (useAttempts.getState()[threadId]?.state === "cancelled") dismissAttempt(threadId);
});

export function useTestHistory(threadId: string) {
  return useRpc("test/history", { threadId, limit: HISTORY_LENGTH });
}

export function dismissAttempt(threadId: string): void {
  if (useAttempts.getState()[threadId]?.state !== "running") useAttempts.setState({ [threadId]: undefined });
}

/** A run that may still be in progress. Persisted in localStorage, so that it can be followed after a reload. */
interface StartedRun {
  threadId: string;
  runId: string;
  command: TestCommand;
  startedAt: number;
  /** The Item id of the latest stored run when this one started. */
  previous?: string;
}

const STARTED_RUNS_KEY = "tests.started";
const getStartedRuns = () => getPreference<StartedRun[]>(STARTED_RUNS_KEY, []);

async function fetchLatestRunId(threadId: string): Promise<string | undefined> {
  return (await rpc.call("test/history", { threadId, limit: 1 })).runs[0]?.itemId;
}

/** Test names, or "failed" for the tests that the server knows to fail. */
export type TestSelection = string[] | "failed";

export async function runTests(
  threadId: string,
  command: TestCommand,
  previous?: string,
  selection?: TestSelection,
): Promise<void> {
  if (useAttempts.getState()[threadId]?.state === "running") return;
  const started = { threadId, runId: crypto.randomUUID(), command, startedAt: Date.now(), previous };
  setPreference(STARTED_RUNS_KEY, [...getStartedRuns(), started]);
  // Above the protocol's limit, runs all tests, which includes the selected ones.
  const only = Array.isArray(selection) && selection.length <= MAX_SELECTED_TESTS ? selection : undefined;
  const params = {
    threadId,
    commandId: command.id,
    runId: started.runId,
    only,
    failed: selection === "failed",
    timeoutSeconds: MAX_TEST_TIMEOUT_SECONDS,
  };
  await trackRun(started, (signal) => rpc.call("test/run", { ...params, outlive: true }, signal));
}

async function followRun({ threadId, runId, previous }: StartedRun, signal: AbortSignal): Promise<void> {
  try {
    await rpc.call("test/follow", { threadId, runId }, signal);
  } catch (error) {
    // INVALID_REQUEST means that the run has ended. It has a result unless the server stopped first.
    if (!hasErrorCode(error, "INVALID_REQUEST")) throw error;
    if ((await fetchLatestRunId(threadId)) === previous)
      throw new Error("The server stopped before this run had ended.", { cause: error });
  }
}

rpc.connection.subscribe((state, previousState) => {
  if (state.epoch === previousState.epoch) return;
  for (const started of getStartedRuns()) void trackRun(started, (signal) => followRun(started, signal));
});

/** Publishes a run and its streamed output to `useAttempts` until `request` settles. */
async function trackRun(
  { threadId, runId, command, startedAt, previous }: StartedRun,
  request: (signal: AbortSignal) => Promise<unknown>,
): Promise<void> {
  const controller = new AbortController();
  const attempt: Attempt = {
    command,
    state: "running",
    startedAt,
    output: "",
    stop: () => controller.abort(),
  };
  let output = "";
  const publishAttempt = (changes?: Partial<Attempt>) => {
    output = output.slice(-MAX_OUTPUT_CHARS);
    useAttempts.setState({ [threadId]: { ...attempt, output, ...changes } });
  };
  let renderTimer: ReturnType<typeof setTimeout> | undefined;
  const unsubscribe = rpc.on("test.output", (notification) => {
    if (notification.runId !== runId) return;
    output =
      (output.length > 4 * MAX_OUTPUT_CHARS ? output.slice(-MAX_OUTPUT_CHARS) : output) + notification.data;
    renderTimer ??= setTimeout(() => {
      renderTimer = undefined;
      publishAttempt();
    }, RENDER_THROTTLE_MS);
  });

  publishAttempt();
  try {
    await request(controller.signal);
    await Promise.all([
      invalidateQueries("test/history", { threadId }),
      invalidateQueries("test/state", { threadId }),
    ]);
    useAttempts.setState({ [threadId]: undefined });
  } catch (error) {
    // Another browser tab has taken over the run, or the next connection will follow it.
    if (!controller.signal.aborted && hasErrorCode(error, "CANCELLED", "DISCONNECTED"))
      return useAttempts.setState({ [threadId]: undefined });
    publishAttempt({ state: controller.signal.aborted ? "cancelled" : "refused", error });
    // The stopped run may have been stored already, in which case its `item.created` came too early.
    if (controller.signal.aborted && (await fetchLatestRunId(threadId).catch(() => previous)) !== previous)
      dismissAttempt(threadId);
  } finally {
    unsubscribe();
    clearTimeout(renderTimer);
  }
  setPreference(
    STARTED_RUNS_KEY,
    getStartedRuns().filter((other) => other.runId !== runId),
  );
}
