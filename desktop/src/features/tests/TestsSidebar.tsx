import { Play, Plus, Trash2 } from "lucide-react";
import { useWorkspace } from "@/frame";
import type { TestCommand, TestRun } from "@/generated/protocol";
import { formatRelativeTime, IconButton, showErrorToast, Spinner } from "@/ui";
import { addCommand, removeCommand } from "./customCommands";
import { formatCommandLine } from "./format";
import { formatOutcome, getCommandStatus, getRunStatus, StatusIcon } from "./status";
import { useNow } from "./useNow";

interface TestsSidebarProps {
  commands: TestCommand[];
  runs: TestRun[];
  command: TestCommand | undefined;
  run: TestRun | undefined;
  running: TestCommand | undefined;
  isStale(run: TestRun): boolean;
  onShow(commandId: string, itemId?: string): void;
  start(command: TestCommand): void;
}

/** Lists the test commands and the run history. */
export function TestsSidebar({
  commands,
  runs,
  running,
  isStale,
  onShow,
  start,
  ...selected
}: TestsSidebarProps) {
  const { project } = useWorkspace();
  const now = useNow(30_000);
  return (
    <nav className="tests-sidebar grow scroll" aria-label="Commands and history">
      <div className="row tests-section">
        <h2 className="grow">Commands</h2>
        <IconButton small icon={Plus} label="Add a test command" onClick={() => addCommand(project)} />
      </div>
      <ul aria-label="Commands">
        {commands.map((command) => {
          const latestRun = runs.find((run) => run.command.id === command.id);
          const name = command.cwd ? `${command.label} in ${command.cwd}` : command.label;
          return (
            <li key={command.id}>
              <button
                type="button"
                className="list-item"
                aria-current={command.id === selected.command?.id}
                data-stale={(latestRun && isStale(latestRun)) || undefined}
                title={formatCommandLine(command)}
                onClick={() => onShow(command.id)}
              >
                {command.id === running?.id ? (
                  <Spinner />
                ) : (
                  <StatusIcon status={getCommandStatus(latestRun)} />
                )}
                <span className="column grow">
                  <span className="truncate">{command.label}</span>
                  {command.cwd && <span className="truncate muted small">{command.cwd}</span>}
                </span>
              </button>
              <span className="tests-row-actions">
                {command.custom && (
                  <IconButton
                    small
                    className="tests-remove"
                    icon={Trash2}
                    label={`Remove ${name}`}
                    onClick={() => removeCommand(project, command.id).catch(showErrorToast)}
                  />
                )}
                <IconButton
                  small
                  icon={Play}
                  label={`Run ${name}`}
                  disabled={!!running}
                  onClick={() => start(command)}
                />
              </span>
            </li>
          );
        })}
      </ul>
      {runs.length > 0 && (
        <div className="row tests-section">
          <h2>History</h2>
        </div>
      )}
      <ul aria-label="History">
        {runs.map((run) => (
          <li key={run.itemId}>
            <button
              type="button"
              className="list-item"
              aria-current={run === selected.run}
              data-stale={isStale(run) || undefined}
              title={`${run.summary}\n${new Date(run.createdAt).toLocaleString()}`}
              onClick={() => onShow(run.command.id, run.itemId)}
            >
              <StatusIcon status={getRunStatus(run)} />
              <span className="column grow">
                <span className="truncate">{formatOutcome(run)}</span>
                <span className="truncate muted small">
                  {[
                    formatRelativeTime(run.createdAt, now),
                    run.command.label,
                    run.command.cwd,
                    isStale(run) && "stale",
                  ]
                    .filter(Boolean)
                    .join(" · ")}
                </span>
              </span>
            </button>
          </li>
        ))}
      </ul>
    </nav>
  );
}
