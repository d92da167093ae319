import { useLayoutEffect, useRef } from "react";
import { requestTrust } from "@/frame/trust";
import { useWorkspace } from "@/frame/workspace";
import { invalidateQueries, rpc, useRpc } from "@/rpc";
import { Button, Notice, runAction } from "@/ui";
import { showCommandsDialog } from "./CommandsDialog";
import "./setup.css";

const POLL_INTERVAL_MS = 300;
// eslint-disable-next-line no-control-regex
const CONTROL_SEQUENCE = /\x1b\[[0-9;?]*[A-Za-z]/g;

/** Returns `output` as a terminal would leave it: a progress line keeps only its last state. */
function formatOutput(output: string): string {
  const lines = output.replace(CONTROL_SEQUENCE, "").split("\n");
  return lines.map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");
}

/** Shows a setup that is pending, running or failed, with its output. */
export function SetupBanner() {
  const { threadId, thread, project } = useWorkspace();
  const { setupStatus: status } = thread;
  const state = useRpc(
    "setup/read",
    { threadId },
    {
      gcTime: 0,
      refetchInterval: ({ state }) =>
        (state.data?.status !== status || status === "running") && POLL_INTERVAL_MS,
    },
  ).data;
  const outputRef = useRef<HTMLPreElement>(null);
  const isFollowing = useRef(true);
  useLayoutEffect(() => {
    if (isFollowing.current) outputRef.current?.scrollTo(0, outputRef.current.scrollHeight);
  }, [state?.output]);

  async function runSetup(shouldEdit = false): Promise<void> {
    if (!(await requestTrust(project)) || (shouldEdit && !(await showCommandsDialog(project.id)))) return;
    await rpc.call("setup/run", { threadId });
    await invalidateQueries("setup/read", { threadId });
  }

  const actions = (
    <>
      {status !== "running" && (
        <Button small onClick={() => runAction(runSetup)}>
          {status === "failed" ? "Retry" : "Run setup"}
        </Button>
      )}
      {status === "failed" && (
        <Button small onClick={() => runAction(() => runSetup(true))}>
          Edit the command…
        </Button>
      )}
      <Button small onClick={() => runAction(() => rpc.call("setup/skip", { threadId }))}>
        Skip setup
      </Button>
    </>
  );
  return (
    <section className="setup-banner" aria-label="Setup">
      <Notice tone={status === "failed" ? "danger" : "accent"} action={actions}>
        {status === "pending" && "Setup has not finished here. It runs before the next prompt or test."}
        {status === "running" && "Setting up. Prompts and tests wait for it."}
        {status === "failed" && `Setup failed. ${state?.errorMessage ?? ""}`}
      </Notice>
      {status !== "pending" && state?.command && (
        <pre
          ref={outputRef}
          className="output setup-output"
          role="log"
          aria-live="off"
          aria-label="Setup output"
          tabIndex={0}
          onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
            (isFollowing.current = scrollHeight - scrollTop - clientHeight < 8)
          }
        >
          {`$ ${state.command}\n${formatOutput(state.output)}`}
        </pre>
      )}
    </section>
  );
}
