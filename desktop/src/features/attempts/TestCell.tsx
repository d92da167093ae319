import { Play } from "lucide-react";
import type { AttemptTests } from "@/generated/protocol";
import { getErrorMessage, invalidateQueries, rpc } from "@/rpc";
import { IconButton, Spinner } from "@/ui";
import { runTests, useAttempts } from "../tests/runs";
import { TestBadge } from "./facts";

/** Runs the command of the Thread's latest test run, or else the first one at the root of its workspace. */
export async function runDefaultTests(threadId: string): Promise<void> {
  const [{ commands }, { runs }] = await Promise.all([
    rpc.call("test/discover", { threadId }),
    rpc.call("test/history", { threadId, limit: 1 }),
  ]);
  const command =
    commands.find(({ id }) => id === runs[0]?.command.id) ?? commands.find(({ cwd }) => !cwd) ?? commands[0];
  if (!command) throw new Error("No test command was found. Add one in the Tests tab.");
  // Not awaited, so that the other attempts can be tested meanwhile.
  void runTests(threadId, command, runs[0]?.itemId).then(() =>
    invalidateQueries("attempt/compare", { threadId }),
  );
}

interface TestCellProps {
  threadId: string;
  tests: AttemptTests | null;
  onRun(): void;
}

/** Renders an attempt's test result, with a button that runs the tests unless the result is fresh. */
export function TestCell({ threadId, tests, onRun }: TestCellProps) {
  const run = useAttempts((runs) => runs[threadId]);
  if (run?.state === "running")
    return (
      <td className="muted">
        <div className="row">
          <Spinner /> testing
        </div>
      </td>
    );
  return (
    <td>
      <div className="row">
        {tests ? <TestBadge tests={tests} /> : <span className="muted">not run</span>}
        {!tests?.isFresh && <IconButton small icon={Play} label="Run the tests" onClick={onRun} />}
      </div>
      {run?.state === "refused" && <div className="small muted">{getErrorMessage(run.error)}</div>}
    </td>
  );
}
