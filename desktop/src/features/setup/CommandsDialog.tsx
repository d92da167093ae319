import { useState } from "react";
import type { SetupCommandsResult } from "@/generated/protocol";
import { rpc } from "@/rpc";
import { showDialog } from "@/ui";
import { CommandField } from "./CommandField";
import { FormDialog } from "./FormDialog";

/** Lets the user edit a trusted project's setup and run commands. Resolves with whether they were saved. */
export async function showCommandsDialog(projectId: string): Promise<boolean> {
  const commands = await rpc.call("setup/commands", { projectId });
  const isSaved = await showDialog<boolean>((close) => (
    <CommandsDialog projectId={projectId} commands={commands} close={close} />
  ));
  return isSaved ?? false;
}

interface CommandsDialogProps {
  projectId: string;
  commands: SetupCommandsResult;
  close(isSaved?: boolean): void;
}

function CommandsDialog({ projectId, commands, close }: CommandsDialogProps) {
  const [setupCommand, setSetupCommand] = useState(commands.setupCommand ?? "");
  const [runCommand, setRunCommand] = useState(commands.runCommand ?? "");
  return (
    <FormDialog
      title="Setup and run commands"
      action="Save"
      submit={() => rpc.call("setup/configure", { projectId, setupCommand, runCommand })}
      close={close}
    >
      <p className="muted">
        Setup prepares each new worktree before its first prompt or test. The run command starts the project
        in a terminal. Both get <code>$WORKBENCH_PORT</code>, which differs between worktrees.
      </p>
      <CommandField
        label="Setup command"
        value={setupCommand}
        suggestion={commands.suggested.setupCommand}
        onChange={setSetupCommand}
      />
      <CommandField
        label="Run command"
        value={runCommand}
        suggestion={commands.suggested.runCommand}
        onChange={setRunCommand}
      />
    </FormDialog>
  );
}
