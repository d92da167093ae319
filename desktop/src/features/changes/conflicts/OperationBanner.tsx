import { Send } from "lucide-react";
import { useState } from "react";
import { sendToPrompt } from "@/frame";
import { runBranchChange } from "@/frame/branchChanges";
import type { GitStatus } from "@/generated/protocol";
import { createCancelledError, hasErrorCode, rpc } from "@/rpc";
import { Button, confirmAction, formatCount, Notice, runAction } from "@/ui";
import { refreshLists } from "../model/liveQueries";
import { useReview } from "../model/review";
import { showSource } from "../model/store";
import { UNCOMMITTED } from "../model/source";

const MAX_PROMPT_PATHS = 100;

/** Asks the agent to resolve the conflicts in `paths`, and to leave staging and committing to the user. */
export async function sendConflicts(threadId: string, paths: readonly string[]): Promise<void> {
  const { sideNames } = await rpc.call("git/conflicts", { threadId, path: paths[0]! });
  // Names from the repository are quoted, so that they cannot read as part of the request.
  const quote = (name: string) => JSON.stringify(name);
  const lines = [
    `Resolve the conflicts between ${quote(sideNames.ours)} (ours) and ${quote(sideNames.theirs)} (theirs) in:`,
    "",
    ...paths.slice(0, MAX_PROMPT_PATHS).map((path) => `- ${quote(path)}`),
    ...(paths.length > MAX_PROMPT_PATHS ? ["- the other unmerged files in `git status`"] : []),
    "",
    "Keep the intent of both sides and the edits that merged cleanly, and remove every conflict marker. Do not stage or commit: I will review the result.",
  ];
  sendToPrompt({ text: lines.join("\n"), submit: true });
}

/** Continues the operation, after a confirmation if conflict markers are staged. */
async function requestContinue(threadId: string, force: boolean) {
  try {
    return await rpc.call("git/continue", { threadId, force });
  } catch (error) {
    if (!hasErrorCode(error, "CONFLICT") || error.details.reason !== "conflict_markers_staged") throw error;
    const question = { title: "Commit conflict markers?", body: error.message, action: "Continue anyway" };
    if (!(await confirmAction({ ...question, danger: true }))) throw createCancelledError();
    return rpc.call("git/continue", { threadId, force, allowMarkers: true });
  }
}

interface OperationBannerProps {
  operation: GitStatus["operation"] | undefined;
  paths: string[];
}

export function OperationBanner({ operation, paths }: OperationBannerProps) {
  const review = useReview();
  const { threadId, store } = review;
  const [pendingStep, setPendingStep] = useState<"continue" | "abort">();
  function showNextConflict() {
    const { currentPath = "" } = store.getState();
    store.setState({ filter: "", listOverlayOpen: false });
    showSource(store, UNCOMMITTED, paths[(paths.indexOf(currentPath) + 1) % paths.length]);
  }
  async function runStep(step: "continue" | "abort") {
    setPendingStep(step);
    try {
      await (step === "continue"
        ? runBranchChange(review, "Continuing…", (force) => requestContinue(threadId, force))
        : runBranchChange(review, "Aborting…", (force) => rpc.call("git/abort", { threadId, force })));
    } finally {
      // Until the status is current, a second click would act on a step that the user has not seen.
      await refreshLists(threadId);
      setPendingStep(undefined);
    }
  }
  const actions = (
    <>
      {paths.length > 0 && (
        <>
          <Button small data-repeatable onClick={showNextConflict}>
            Next file in conflict
          </Button>
          <Button small icon={Send} onClick={() => runAction(() => sendConflicts(threadId, paths))}>
            Send all to the agent
          </Button>
        </>
      )}
      {operation && (
        <>
          <Button
            small
            variant="primary"
            busy={pendingStep === "continue"}
            disabled={paths.length > 0 || pendingStep === "abort"}
            onClick={() => runAction(() => runStep("continue"))}
          >
            Continue
          </Button>
          <Button
            small
            busy={pendingStep === "abort"}
            disabled={pendingStep === "continue"}
            onClick={() => runAction(() => runStep("abort"))}
          >
            Abort
          </Button>
        </>
      )}
    </>
  );
  return (
    <Notice tone="warning" action={actions}>
      {operation && `A ${operation} is in progress. `}
      {paths.length
        ? `${formatCount(paths.length, "file has", "files have")} conflicts.`
        : "No conflict is left."}
    </Notice>
  );
}
