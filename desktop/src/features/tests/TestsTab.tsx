import { FlaskConical, Play, Plus, Square } from "lucide-react";
import { useState } from "react";
import {
  requestTrust,
  TrustNotice,
  useCommands,
  useIntent,
  useTabActive,
  useWorkspace,
  useWorkspaceChanged,
} from "@/frame";
import type { TestCommand, TestRun } from "@/generated/protocol";
import { invalidateQueries, useRpc } from "@/rpc";
import { Button, EmptyState, ErrorState, Loading, Notice, showErrorToast, SplitPane } from "@/ui";
import { AttemptView } from "./AttemptView";
import { addCommand } from "./customCommands";
import { formatCommandLine } from "./format";
import { TestsSidebar } from "./TestsSidebar";
import { dismissAttempt, runTests, type TestSelection, useAttempts, useTestHistory } from "./runs";
import { RunView } from "./RunView";
import "./tests.css";

export default function TestsTab() {
  const { threadId } = useWorkspace();
  const discovery = useRpc("test/discover", { threadId }, { enabled: useTabActive() });
  const history = useTestHistory(threadId);
  useWorkspaceChanged(() => {
    void invalidateQueries("test/discover", { threadId });
    void invalidateQueries("test/state", { threadId });
  });
  const error = discovery.error ?? history.error;
  if (error) {
    const retry = () => Promise.all([discovery.refetch(), history.refetch()]);
    return <ErrorState error={error} title="The tests cannot be listed" retry={retry} />;
  }
  if (!discovery.data || !history.data) return <Loading label="Looking for tests…" />;
  return (
    <>
      <TrustNotice>Running its tests runs its code, so that needs trust.</TrustNotice>
      {discovery.data.problems.slice(0, 3).map((problem) => (
        <Notice key={problem} tone="warning">
          {problem}
        </Notice>
      ))}
      <TestRunner commands={discovery.data.commands} runs={history.data.runs} />
    </>
  );
}

function TestRunner({ commands, runs }: { commands: TestCommand[]; runs: TestRun[] }) {
  const { threadId, project } = useWorkspace();
  const attempt = useAttempts((attempts) => attempts[threadId]);
  const running = attempt?.state === "running" ? attempt : undefined;
  const [selection, setSelection] = useState<{ commandId: string; itemId?: string }>();
  const treeState = useRpc("test/state", { threadId }, { enabled: useTabActive() && runs.length > 0 }).data
    ?.treeState;

  const commandId = selection?.commandId ?? attempt?.command.id ?? runs[0]?.command.id;
  const run = runs.find((candidate) =>
    selection?.itemId ? candidate.itemId === selection.itemId : candidate.command.id === commandId,
  );
  const command = commands.find(({ id }) => id === commandId) ?? (run ? undefined : commands[0]);
  const visibleAttempt = !selection?.itemId && attempt?.command.id === commandId ? attempt : undefined;
  // A run counts as stale if the current tree state is unknown.
  const isStale = (candidate: TestRun) =>
    treeState !== undefined && (!treeState || candidate.treeState !== treeState);

  async function startRun(testCommand: TestCommand, only?: TestSelection): Promise<void> {
    if (!(await requestTrust(project).catch(showErrorToast))) return;
    setSelection({ commandId: testCommand.id });
    await runTests(threadId, testCommand, runs[0]?.itemId, only);
  }
  const startSelectedCommand =
    command && !running ? (only?: TestSelection) => void startRun(command, only) : undefined;

  function selectRun(commandId: string, itemId?: string): void {
    dismissAttempt(threadId);
    setSelection({ commandId, itemId });
  }

  useIntent("runTests", () => startSelectedCommand?.());
  useCommands([
    startSelectedCommand && {
      group: "Tests",
      title: `Run ${command?.label}`,
      icon: Play,
      keys: "mod+enter",
      run: () => startSelectedCommand(),
    },
    running && { group: "Tests", title: "Stop the tests", icon: Square, run: running.stop },
    { group: "Tests", title: "Add a test command", icon: Plus, run: () => addCommand(project) },
  ]);

  if (!commands.length && !runs.length) {
    const addButton = (
      <Button icon={Plus} onClick={() => addCommand(project)}>
        Add a test command
      </Button>
    );
    return (
      <EmptyState icon={FlaskConical} title="No tests were found" action={addButton}>
        Workbench finds pytest, unittest, Django, package.json scripts, Vitest, Jest, cargo and go. For
        anything else, add the command that runs your tests.
      </EmptyState>
    );
  }
  const sidebar = (
    <TestsSidebar
      {...{ commands, runs, command, isStale, start: startRun }}
      run={visibleAttempt ? undefined : run}
      running={running?.command}
      onShow={selectRun}
    />
  );
  return (
    <SplitPane label="the test commands" size={224} pane={sidebar}>
      <div className="tests-main column grow">
        {visibleAttempt ? (
          <AttemptView attempt={visibleAttempt} start={startSelectedCommand} />
        ) : run ? (
          <RunView key={run.itemId} run={run} stale={isStale(run)} start={startSelectedCommand} />
        ) : (
          command && (
            <EmptyState
              icon={FlaskConical}
              title={`${command.label} has not run yet`}
              action={
                <Button
                  variant="primary"
                  icon={Play}
                  disabled={!startSelectedCommand}
                  onClick={() => startSelectedCommand?.()}
                >
                  Run tests
                </Button>
              }
            >
              <code>{formatCommandLine(command)}</code>
              {command.cwd && ` in ${command.cwd}`}
            </EmptyState>
          )
        )}
      </div>
    </SplitPane>
  );
}
