import { useQueries } from "@tanstack/react-query";
import { GitBranch, GitCompareArrows } from "lucide-react";
import { useState } from "react";
import { requestTrust, selectThread, showChanges } from "@/frame";
import { useThreads } from "@/frame/listQueries";
import { showConversation } from "@/frame/navigation";
import type { Attempt, Project, SkippedAttempt, Thread } from "@/generated/protocol";
import { getErrorMessage, rpc } from "@/rpc";
import {
  Badge,
  Button,
  Dialog,
  EmptyState,
  ErrorNotice,
  formatCount,
  Loading,
  Notice,
  showDialog,
  Spinner,
  type Tone,
} from "@/ui";
import { createAttemptQuery } from "./attemptQueries";
import { countFindings, formatFindings, getFindingTone, LineCounts } from "./facts";
import { keepAttempt } from "./keepAttempt";
import { runDefaultTests, TestCell } from "./TestCell";

const HEADINGS = ["Worktree", "Status", "Change", "Tests", "Findings", "Ahead", "Behind"];
const STATUSES: Record<NonNullable<Attempt["status"]>, [string, Tone]> = {
  queued: ["queued", "accent"],
  running: ["running", "accent"],
  waiting_approval: ["waiting for you", "warning"],
  completed: ["completed", "neutral"],
  failed: ["failed", "danger"],
  interrupted: ["stopped", "warning"],
};
const SETUP_STATUSES: Partial<Record<NonNullable<Thread["setupStatus"]>, [string, Tone]>> = {
  pending: ["not set up", "warning"],
  running: ["setting up", "accent"],
  failed: ["setup failed", "danger"],
};

interface Row {
  thread: Thread;
  attempt: Attempt | null | undefined;
  error: Error | null;
}

export function showComparison(project: Project): Promise<void> {
  return showDialog((close) => <ComparisonDialog project={project} close={() => close()} />);
}

/** Groups the attempts at each prompt, the newest group first. All other worktrees are one last group. */
function groupRows(rows: Row[]): [string | undefined, Row[]][] {
  const groupIds = new Set(rows.flatMap(({ attempt }) => attempt?.groupId ?? []).reverse());
  return [...groupIds, undefined]
    .map((id): [string | undefined, Row[]] => [
      id,
      rows.filter(({ attempt }) => (attempt?.groupId ?? undefined) === id),
    ])
    .filter(([, members]) => members.length);
}

function ComparisonDialog({ project, close }: { project: Project; close(): void }) {
  const threadQuery = useThreads(false);
  const threads = threadQuery.data?.filter(
    ({ projectId, worktreePath }) => projectId === project.id && worktreePath,
  );
  const results = useQueries({ queries: (threads ?? []).map(createAttemptQuery) });
  const rows = results.map(({ data, error }, index): Row => ({
    thread: threads![index]!,
    attempt: data,
    error,
  }));
  const [checkedIds, setCheckedIds] = useState<string[]>([]);
  const [skipped, setSkipped] = useState<SkippedAttempt[]>([]);
  const [failure, setFailure] = useState<unknown>();
  const [isBusy, setIsBusy] = useState(false);
  const checked = threads?.filter(({ id }) => checkedIds.includes(id)) ?? [];

  async function runTrusted(action: () => Promise<void>): Promise<void> {
    setIsBusy(true);
    setFailure(undefined);
    try {
      if (await requestTrust(project)) await action();
    } catch (error) {
      setFailure(error);
    }
    setIsBusy(false);
  }

  async function showDiff([old, next]: Thread[]): Promise<void> {
    const { commit } = await rpc.call("attempt/diff", { threadId: next!.id, otherThreadId: old!.id });
    selectThread(next);
    showChanges({ commit });
    close();
  }

  async function keepThread(kept: Thread, others: Thread[]): Promise<void> {
    const remaining = await keepAttempt(kept, others);
    if (remaining?.length === 0) close();
    else if (remaining) setSkipped(remaining);
  }

  const footer = (
    <>
      <span className="muted grow">
        Select two worktrees to see how they differ, uncommitted work included.
      </span>
      <Button
        variant="primary"
        icon={GitCompareArrows}
        disabled={checked.length !== 2 || isBusy}
        onClick={() => void runTrusted(() => showDiff(checked))}
      >
        Show the diff
      </Button>
    </>
  );
  const problem = failure ?? threadQuery.error;
  return (
    <Dialog title={`Worktrees of ${project.displayName}`} onClose={close} footer={rows.length > 1 && footer}>
      {Boolean(problem) && <ErrorNotice error={problem} />}
      {skipped.map(({ thread, error }) => (
        <Notice key={thread.id} tone="warning">
          {thread.title} was not removed. {error.reason === "turn_active" ? "It is running." : error.message}
        </Notice>
      ))}
      {!threads && !problem && <Loading />}
      {threads?.length === 0 && (
        <EmptyState icon={GitBranch} title="This project has no worktrees">
          Choose “Try several agents…” in the prompt’s agent menu, or fork a Thread into a worktree.
        </EmptyState>
      )}
      {rows.length > 0 && (
        <table className="attempts-table">
          <thead>
            <tr>
              {HEADINGS.map((heading) => (
                <th key={heading} scope="col">
                  {heading}
                </th>
              ))}
              <td />
            </tr>
          </thead>
          {groupRows(rows).map(([groupId, members]) => (
            <tbody key={groupId ?? ""}>
              {members.map((row) => {
                const { thread } = row;
                // Worktrees that are not attempts at one prompt are alternatives only if the user selects them.
                const rivals = groupId
                  ? members.map((member) => member.thread)
                  : checked.includes(thread)
                    ? checked
                    : [];
                const others = rivals.filter((other) => other !== thread && !other.isWorktreeExternal);
                return (
                  <tr key={thread.id}>
                    <th scope="row">
                      <div className="row">
                        <input
                          type="checkbox"
                          aria-label={`Select ${thread.title}`}
                          checked={checked.includes(thread)}
                          onChange={({ target }) =>
                            setCheckedIds((ids) =>
                              target.checked ? [...ids, thread.id] : ids.filter((id) => id !== thread.id),
                            )
                          }
                        />
                        <button
                          type="button"
                          className="attempts-title column grow"
                          title={thread.title}
                          onClick={() => {
                            showConversation(thread);
                            close();
                          }}
                        >
                          <span className="truncate">{thread.title}</span>
                          <span className="truncate small muted mono">
                            {row.attempt?.branch ?? thread.worktreeBranch}
                          </span>
                        </button>
                      </div>
                    </th>
                    <FactCells
                      {...row}
                      onRunTests={() => void runTrusted(() => runDefaultTests(thread.id))}
                    />
                    <td>
                      {others.length > 0 && (
                        <Button
                          small
                          disabled={isBusy}
                          onClick={() => void runTrusted(() => keepThread(thread, others))}
                        >
                          Keep this one
                        </Button>
                      )}
                    </td>
                  </tr>
                );
              })}
            </tbody>
          ))}
        </table>
      )}
    </Dialog>
  );
}

function FactCells({ thread, attempt, error, onRunTests }: Row & { onRunTests(): void }) {
  if (!attempt?.change)
    return (
      <td colSpan={HEADINGS.length - 1} className="attempts-problem muted">
        {attempt?.error?.message ?? (error ? getErrorMessage(error) : <Spinner />)}
      </td>
    );
  const { status, change, tests } = attempt;
  const { findings } = change;
  const [label, tone] =
    (thread.setupStatus && SETUP_STATUSES[thread.setupStatus]) ?? (status && STATUSES[status]) ?? [];
  return (
    <>
      <td>{label ? <Badge tone={tone}>{label}</Badge> : <span className="muted">no Turn</span>}</td>
      <td>
        {formatCount(change.fileCount, "file")} <LineCounts change={change} />
        {change.uncommittedCount > 0 && (
          <div className="small muted">{change.uncommittedCount.toLocaleString("en")} uncommitted</div>
        )}
      </td>
      <TestCell threadId={thread.id} tests={tests} onRun={onRunTests} />
      <td>
        {countFindings(findings) ? (
          <Badge tone={getFindingTone(findings)}>{formatFindings(findings)}</Badge>
        ) : (
          <span className="muted">{formatFindings(findings) || "none"}</span>
        )}
      </td>
      <td>{change.ahead.toLocaleString("en")}</td>
      <td>{change.behind.toLocaleString("en")}</td>
    </>
  );
}
