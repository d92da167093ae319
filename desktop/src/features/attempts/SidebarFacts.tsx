import { useQuery } from "@tanstack/react-query";
import { Columns3 } from "lucide-react";
import type { Project, Thread } from "@/generated/protocol";
import { Badge, formatCount, runAction } from "@/ui";
import { createAttemptQuery } from "./attemptQueries";
import { countFindings, formatFindings, getFindingTone, LineCounts, TestBadge } from "./facts";

/** The line under a worktree's Thread. It keeps its height while loading, so that rows do not move. */
export function SidebarFacts({ thread }: { thread: Thread }) {
  const { change, tests, error } = useQuery(createAttemptQuery(thread)).data ?? {};
  const findingCount = change ? countFindings(change.findings) : 0;
  return (
    <div className="attempts-facts small muted" role="group" aria-label={`Summary of ${thread.title}`}>
      {error && <span title={error.message}>Cannot be read</span>}
      {change && (change.fileCount ? <LineCounts change={change} /> : <span>No changes</span>)}
      {!!change?.ahead && <span title={`${formatCount(change.ahead, "commit")} ahead`}>↑{change.ahead}</span>}
      {!!change?.behind && (
        <span title={`${formatCount(change.behind, "commit")} behind`}>↓{change.behind}</span>
      )}
      {tests && <TestBadge tests={tests} prefix="tests " />}
      {change && findingCount > 0 && (
        <Badge tone={getFindingTone(change.findings)} title={formatFindings(change.findings)}>
          {formatCount(findingCount, "finding")}
        </Badge>
      )}
    </div>
  );
}

export function CompareRow({ project }: { project: Project }) {
  const openTable = async () => (await import("./ComparisonDialog")).showComparison(project);
  return (
    <button type="button" className="list-item muted" onClick={() => runAction(openTable)}>
      <Columns3 aria-hidden /> Compare worktrees
    </button>
  );
}
