import "./hooks.css";
import { useState } from "react";
import type { AgentHooks } from "@/generated/protocol";
import { invalidateQueries, rpc, useRpc } from "@/rpc";
import {
  Badge,
  Button,
  Dialog,
  ErrorState,
  formatCount,
  Loading,
  runAction,
  showDialog,
  type Tone,
} from "@/ui";
import { needsInstall } from "./hookState";

type HooksMethod = "hooks/install" | "hooks/uninstall";

const STATE_BADGES: Record<AgentHooks["state"], [label: string, tone?: Tone]> = {
  installed: ["Hooks installed", "success"],
  outdated: ["Hooks outdated", "warning"],
  not_installed: ["No hooks"],
  error: ["Left untouched", "danger"],
};

export function showHooksDialog(): Promise<unknown> {
  return showDialog((close) => <HooksDialog close={close} />);
}

function HooksDialog({ close }: { close(): void }) {
  const { data, error, refetch } = useRpc(
    "hooks/status",
    {},
    { refetchOnMount: "always", refetchOnWindowFocus: true },
  );
  // A status only reads the file, so it does not repeat the error of a failed write.
  const [failures, setFailures] = useState<AgentHooks[]>([]);
  const [isBusy, setIsBusy] = useState(false);
  const agents = data?.agents.toSorted((a, b) => Number(b.isDetected) - Number(a.isDetected)) ?? [];
  const missingAgents = agents.filter(needsInstall);

  const changeHooks = (method: HooksMethod, targets: AgentHooks[]) =>
    runAction(async () => {
      setIsBusy(true);
      try {
        const result = await rpc.call(method, { agents: targets.map(({ agent }) => agent) });
        setFailures(result.agents.filter(({ state }) => state === "error"));
        await invalidateQueries("hooks/status");
      } finally {
        setIsBusy(false);
      }
    });

  function renderButton(hooks: AgentHooks, method: HooksMethod, label: string) {
    return (
      <Button
        small
        aria-label={`${label}: ${hooks.title}`}
        disabled={isBusy}
        onClick={() => changeHooks(method, [hooks])}
      >
        {label}
      </Button>
    );
  }

  const footer = (
    <>
      <span className="grow" />
      <Button onClick={close}>Done</Button>
      {missingAgents.length > 0 && (
        <Button variant="primary" busy={isBusy} onClick={() => changeHooks("hooks/install", missingAgents)}>
          Install for {formatCount(missingAgents.length, "agent")}
        </Button>
      )}
    </>
  );
  return (
    <Dialog title="Record terminal agents" size="wide" onClose={close} footer={footer}>
      <p className="muted">
        With Workbench’s hooks in an agent’s settings, each of its prompts in a trusted project becomes a Turn
        that you can review and revert. The rest of the file stays as written. Restart an agent that is
        running.
      </p>
      {error ? <ErrorState error={error} retry={refetch} /> : !data && <Loading />}
      <ul className="hooks-agents">
        {agents.map((hooks) => {
          const { agent, title, state, path, notice } = hooks;
          const [label, tone] =
            state === "not_installed" && !hooks.isDetected ? ["Not found"] : STATE_BADGES[state];
          const problem = hooks.error ?? failures.find((failure) => failure.agent === agent)?.error;
          return (
            <li key={agent} className="row" aria-label={title}>
              <div className="grow">
                <strong>{title}</strong> <Badge tone={tone}>{label}</Badge>
                <code className="muted truncate" title={path}>
                  {path}
                </code>
                {problem && <p className="small hooks-error">The file was not changed: {problem}</p>}
                {notice && <p className="small">{notice}</p>}
              </div>
              {state === "not_installed" && renderButton(hooks, "hooks/install", "Install")}
              {state === "outdated" && renderButton(hooks, "hooks/install", "Update")}
              {(state === "installed" || state === "outdated") &&
                renderButton(hooks, "hooks/uninstall", "Uninstall")}
            </li>
          );
        })}
      </ul>
    </Dialog>
  );
}
