import { Copy } from "lucide-react";
import type { Commit } from "@/generated/protocol";
import { Button, copyText } from "@/ui";
import { formatShortRef } from "../model/source";

export function CommitSummary({ commit }: { commit: Commit }) {
  return (
    <section className="changes-commit-summary" aria-label="Commit" tabIndex={0}>
      <div className="row">
        <h2 className="grow">{commit.subject}</h2>
        <Button
          small
          variant="ghost"
          icon={Copy}
          className="mono"
          title="Copy the commit’s id"
          onClick={() => void copyText(commit.id)}
        >
          {formatShortRef(commit.id)}
        </Button>
      </div>
      {commit.body && <p>{commit.body.trimEnd()}</p>}
      <div className="muted small">
        {commit.authorName} ·{" "}
        {new Date(commit.authoredAt).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })}
        {commit.parents.length > 1 && " · a merge, compared with its first parent"}
      </div>
    </section>
  );
}
