import "./conversation.css";
import { Copy, Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import type { AgentInfo, MethodParams } from "@/generated/protocol";
import { getErrorMessage, invalidateQueries, rpc, useRpc } from "@/rpc";
import {
  Badge,
  Button,
  confirmAction,
  copyText,
  Dialog,
  ErrorState,
  IconButton,
  Loading,
  Notice,
  showDialog,
  showErrorToast,
} from "@/ui";
import { formatCommandLine } from "../tests/format";
import { parseEnvironmentVariables, splitCommand } from "./agentConfig";

async function saveAgents(agents: MethodParams["settings/update"]["agents"]): Promise<void> {
  await rpc.call("settings/update", { agents });
  await Promise.all([invalidateQueries("agent/list"), invalidateQueries("settings/read")]);
}

async function removeAgent(name: string): Promise<void> {
  const body = "Its command and variables are removed from your settings. Its Turns stay.";
  if (await confirmAction({ title: `Remove ${name}?`, body, action: "Remove", danger: true }))
    await saveAgents({ [name]: null });
}

export function AgentSettings({ close }: { close(): void }) {
  const { data, error, refetch } = useRpc("agent/list", {}, { refetchOnWindowFocus: true });
  const existingNames = data?.agents.map(({ name }) => name) ?? [];
  const editAgent = (agent?: AgentInfo) =>
    void showDialog((closeForm) => (
      <AgentForm agent={agent} existingNames={existingNames} close={closeForm} />
    ));
  const footer = (
    <>
      <Button icon={Plus} onClick={() => editAgent()}>
        Another agent…
      </Button>
      <span className="grow" />
      <Button onClick={close}>Done</Button>
    </>
  );
  return (
    <Dialog title="Agents" size="wide" onClose={close} footer={footer}>
      <p className="muted">
        Workbench starts any agent that speaks the Agent Client Protocol. It runs with your permissions and
        its own login. Commands are kept in your private settings, never in a project.
      </p>
      {error ? <ErrorState error={error} retry={refetch} /> : !data && <Loading />}
      <ul className="conversation-agents">
        {data?.agents.map((agent) => (
          <li key={agent.name} className="row">
            <div className="grow">
              <strong>{agent.name}</strong>{" "}
              <Badge tone={agent.problem ? "warning" : "success"}>
                {agent.problem ? "Not found" : "Ready"}
              </Badge>
              {agent.problem ? (
                <p className="small muted">{agent.problem}</p>
              ) : (
                <code className="muted truncate">{formatCommandLine({ argv: agent.command })}</code>
              )}
            </div>
            <IconButton icon={Pencil} label={`Edit ${agent.name}`} onClick={() => editAgent(agent)} />
            <IconButton
              icon={Trash2}
              label={`Remove ${agent.name}`}
              onClick={() => removeAgent(agent.name).catch(showErrorToast)}
            />
          </li>
        ))}
        {data?.presets
          .filter(({ name }) => !existingNames.includes(name))
          .toSorted((a, b) => Number(b.installed) - Number(a.installed))
          .map(({ name, title, command, install, installed }) => (
            <li key={name} className="row">
              <div className="grow">
                <strong>{title}</strong>{" "}
                <Badge tone={installed ? "accent" : undefined}>
                  {installed ? "Installed" : "Not installed"}
                </Badge>
                <code className="muted truncate">{installed ? command.join(" ") : install}</code>
              </div>
              {!installed && (
                <IconButton
                  icon={Copy}
                  label={`Copy the command that installs ${title}`}
                  onClick={() => void copyText(install)}
                />
              )}
              <Button
                small
                variant={installed ? "primary" : undefined}
                aria-label={`Add ${title}`}
                onClick={() => saveAgents({ [name]: { command } }).catch(showErrorToast)}
              >
                Add
              </Button>
            </li>
          ))}
      </ul>
    </Dialog>
  );
}

function AgentForm({
  agent,
  existingNames,
  close,
}: {
  agent?: AgentInfo;
  existingNames: string[];
  close(): void;
}) {
  const [failure, setFailure] = useState("");
  const settings = useRpc("settings/read", {}).data;
  const storedVariableNames = (agent && settings?.agents[agent.name]?.envNames) ?? [];

  async function submitForm(form: FormData): Promise<void> {
    const [name = "", command = "", variables = ""] = ["name", "command", "variables"].map((field) =>
      (form.get(field) as string).trim(),
    );
    if (!agent && existingNames.includes(name)) throw new Error(`There is an agent named ${name} already.`);
    await saveAgents({
      [name]: {
        command: splitCommand(command),
        env: variables ? parseEnvironmentVariables(variables) : undefined,
      },
    });
    close();
  }

  const footer = (
    <>
      <Button onClick={close}>Cancel</Button>
      <Button variant="primary" type="submit" form="agent-form">
        Save
      </Button>
    </>
  );
  return (
    <Dialog title={agent ? `Edit ${agent.name}` : "Add an agent"} onClose={close} footer={footer}>
      <form
        id="agent-form"
        className="stack"
        autoComplete="off"
        onSubmit={(event) => {
          event.preventDefault();
          submitForm(new FormData(event.currentTarget)).catch((error: unknown) =>
            setFailure(getErrorMessage(error)),
          );
        }}
      >
        <label className="field">
          Name
          <input
            className="input"
            name="name"
            required
            autoFocus={!agent}
            readOnly={Boolean(agent)}
            defaultValue={agent?.name}
          />
        </label>
        <label className="field">
          Command
          <input
            className="input mono"
            name="command"
            required
            placeholder="my-agent --acp"
            defaultValue={agent && formatCommandLine({ argv: agent.command })}
          />
        </label>
        <label className="field">
          Variables, one a line
          <textarea className="input mono" name="variables" rows={3} placeholder="API_KEY=…" />
        </label>
        {storedVariableNames.length > 0 && (
          <p className="small muted">
            Stored: {storedVariableNames.join(", ")}. What you enter replaces them all.
          </p>
        )}
      </form>
      {failure && <Notice tone="danger">{failure}</Notice>}
    </Dialog>
  );
}
