import { History } from "lucide-react";
import { useState } from "react";
import { applyUndo, useWorkspaceChanged } from "@/frame";
import type { UndoEntry } from "@/generated/protocol";
import { useRpcPages } from "@/rpc";
import {
  Badge,
  Button,
  Dialog,
  EmptyState,
  ErrorState,
  formatRelativeTime,
  Loading,
  showErrorToast,
} from "@/ui";

const PREFIXES: Record<string, string> = { undo: "Undid: ", redo: "Redid: " };

export function UndoHistory({ threadId, close }: { threadId: string; close(): void }) {
  const history = useRpcPages("undo/list", { threadId, limit: 50 });
  const entries = history.data?.pages.flatMap((page) => page.entries);
  useWorkspaceChanged(() => void history.refetch());
  return (
    <Dialog title="Undo history" size="wide" onClose={close}>
      {history.error ? (
        <ErrorState error={history.error} retry={history.refetch} />
      ) : !entries ? (
        <Loading />
      ) : entries.length ? (
        <ol className="changes-history">
          {entries.map((entry) => (
            <UndoEntryRow key={entry.id} threadId={threadId} entry={entry} />
          ))}
        </ol>
      ) : (
        <EmptyState icon={History} title="Nothing to undo yet">
          Whatever Workbench changes in this workspace is listed here, and can be taken back.
        </EmptyState>
      )}
      {history.hasNextPage && (
        <Button busy={history.isFetchingNextPage} onClick={() => void history.fetchNextPage()}>
          Show older
        </Button>
      )}
    </Dialog>
  );
}

function UndoEntryRow({ threadId, entry }: { threadId: string; entry: UndoEntry }) {
  const [busy, setBusy] = useState(false);
  const isUndo = entry.operation === "undo";
  async function undoEntry() {
    setBusy(true);
    await applyUndo(threadId, entry.id, isUndo ? "Redone" : "Undone").catch(showErrorToast);
    setBusy(false);
  }
  return (
    <li className="row">
      <div className="grow">
        <div className="truncate" title={entry.paths.join("\n")}>
          <span className="muted">{PREFIXES[entry.operation]}</span>
          {entry.summary}
        </div>
        <div className="muted small truncate">
          {formatRelativeTime(entry.createdAt)}
          {entry.notKept.length > 0 && ` · too large to keep: ${entry.notKept.join(", ")}`}
          {entry.pathCount > 1 && ` · ${entry.paths.join(", ")}`}
        </div>
      </div>
      {entry.undoneBy ? (
        <Badge>{isUndo ? "Redone" : "Undone"}</Badge>
      ) : (
        <Button small busy={busy} onClick={() => void undoEntry()}>
          {isUndo ? "Redo" : "Undo"}
        </Button>
      )}
    </li>
  );
}
