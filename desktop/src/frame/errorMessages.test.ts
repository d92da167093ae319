// @vitest-environment happy-dom
import { expect, test } from "vitest";
import { RpcFailure } from "@/rpc";
import { formatWaitingMessage, translateError } from "./errorMessages";

function translateDetails(details: Record<string, unknown>) {
  return translateError(new RpcFailure("CONFLICT", "Pass `overwrite` for thr_1.", details));
}

test("an error with a reason is reworded, and keeps its code and details", () => {
  const details = { reason: "thread_has_worktree", threadId: "thr_1", threadTitle: "Fix it" };
  expect(translateDetails(details)).toMatchObject({
    code: "CONFLICT",
    details,
    message: "Fix it still has a worktree. Remove that first.",
    action: { label: "Remove the worktree…" },
  });
});

test("a setting is named by its field's label", () => {
  const details = { reason: "invalid_setting", name: "llmBaseUrl", requirement: "an address" };
  expect(translateDetails(details).message).toBe("LLM address must be an address.");
});

test("a discard that a filter prevents counts the unlisted files", () => {
  const details = { paths: ["a.ipynb"], pathCount: 3, filter: "the nbstripout filter", overwritable: true };
  expect(translateDetails({ reason: "filter_hides_content", ...details }).message).toMatch(
    /a\.ipynb and 2 other files: the nbstripout filter .* Undo brings it back\.$/,
  );
});

test("an unknown reason keeps the server's message", () => {
  expect(translateDetails({ reason: "newer" }).message).toBe("Pass `overwrite` for thr_1.");
});

test("a wait names no method", () => {
  const waiting = { requestMethod: "git/stage", threadId: null, holderProcessId: 7 };
  expect(
    formatWaitingMessage({
      ...waiting,
      holderMethod: "git/bulk",
      message: "Waiting for git/bulk to finish.",
    }),
  ).toBe("Waiting for another change to finish.");
});
