import type { ReactNode } from "react";
import { createCancelledError, hasErrorCode, invalidateQueries, rpc, type RpcFailure } from "@/rpc";
import { confirmAction, formatCount, NameList, runWithProgress, showToast } from "@/ui";

async function confirmOrThrow(title: string, body: ReactNode, action: string): Promise<void> {
  if (!(await confirmAction({ title, body, action, danger: true }))) throw createCancelledError();
}

/** Calls `mutate(false)`. If the content is too large to back up, asks for confirmation and calls `mutate(true)`. */
export async function runWithForcePrompt<T>(mutate: (force: boolean) => Promise<T>): Promise<T> {
  try {
    return await mutate(false);
  } catch (error) {
    if (!hasErrorCode(error, "FILE_TOO_LARGE") || !error.details.forceable) throw error;
    await confirmOrThrow("This cannot be undone", error.message, "Go on without undo");
    return mutate(true);
  }
}

/** Lists the files or the ref that an undo would overwrite, and throws CANCELLED unless the user accepts that. */
function confirmOverwrite({ details, message }: RpcFailure): Promise<void> {
  if (details.reason === "change_interrupted")
    return confirmOrThrow("Undo it anyway?", message, "Undo anyway");
  const paths = (details.paths ?? [details.path ?? details.ref]) as string[];
  const count = (details.pathCount as number | undefined) ?? paths.length;
  const title = `${count > 1 ? `${formatCount(count, "file")} have` : `${paths[0]} has`} changed since`;
  const body = (
    <>
      {count > 1 && <NameList heading="Files" names={paths} count={count} limit={Infinity} />}
      <p>
        Undoing replaces {count > 1 ? "their" : "its"} present content. That is kept, so you can get it back
        from the undo history.
      </p>
    </>
  );
  return confirmOrThrow(title, body, "Undo anyway");
}

/** Undoes the entry `undoId`, or by default the latest change that has not been undone. */
export async function applyUndo(threadId: string, undoId?: string, verb = "Undone"): Promise<void> {
  const requestUndo = (overwrite: boolean) =>
    runWithForcePrompt((force) =>
      runWithProgress(
        verb === "Undone" ? "Undoing…" : "Redoing…",
        rpc.call("undo/apply", { threadId, undoId, overwrite, force }),
      ),
    );
  const result = await requestUndo(false).catch(async (error: unknown) => {
    if (
      !hasErrorCode(error, "FILE_CHANGED") ||
      !(error.details.paths ?? error.details.path ?? error.details.ref)
    )
      throw error;
    await confirmOverwrite(error);
    return requestUndo(true);
  });
  void invalidateQueries("undo/list");
  const [label, nextVerb] = verb === "Undone" ? ["Redo", "Redone"] : ["Undo", "Undone"];
  showToast(`${verb}: ${result.summary}`, {
    action: { label, run: () => applyUndo(threadId, result.undoId, nextVerb) },
  });
}

/** Shows `message` with an Undo button, which undoes `undoIds` in reverse order. */
export function showUndoToast(
  message: string,
  threadId: string,
  ...undoIds: (string | null | undefined)[]
): void {
  const idsNewestFirst = undoIds.flatMap((id) => id ?? []).reverse();
  async function undoAll() {
    for (const id of idsNewestFirst) await applyUndo(threadId, id);
  }
  void invalidateQueries("undo/list");
  showToast(message, idsNewestFirst.length ? { action: { label: "Undo", run: undoAll } } : {});
}
