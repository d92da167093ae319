import { useState } from "react";
import { selectThread } from "@/frame/navigation";
import type { SetupCommandsResult, Thread } from "@/generated/protocol";
import { rpc, useRpc } from "@/rpc";
import { showToast } from "@/ui";
import { CommandField } from "./CommandField";
import { FormDialog } from "./FormDialog";

interface ForkDialogProps {
  parent: Thread;
  commands: SetupCommandsResult;
  close(): void;
}

export function ForkDialog({ parent, commands, close }: ForkDialogProps) {
  const [title, setTitle] = useState(`${parent.title} (fork)`);
  const [branch, setBranch] = useState("");
  const [base, setBase] = useState("");
  const [setupCommand, setSetupCommand] = useState<string>();
  const refs = useRpc("git/refs", { threadId: parent.id }, { gcTime: 0 }).data?.refs;

  async function createWorktree(): Promise<void> {
    if (setupCommand !== undefined)
      await rpc.call("setup/configure", { projectId: parent.projectId, setupCommand });
    const { thread, emptySubmodules } = await rpc.call("git/worktree/create", {
      threadId: parent.id,
      fork: true,
      title,
      branch: branch.trim() || undefined,
      branchFromTitle: true,
      base: base.trim() || undefined,
    });
    selectThread(thread);
    if (emptySubmodules.length)
      showToast(
        `These submodules could not be copied from the project, and are empty: ${emptySubmodules.join(", ")}`,
        {
          tone: "warning",
        },
      );
  }

  return (
    <FormDialog
      title="Fork into a worktree"
      action="Fork"
      disabled={!title.trim()}
      submit={createWorktree}
      close={close}
    >
      <p className="muted">
        The new Thread gets its own folder and branch. Uncommitted changes stay behind. An agent can work
        there without touching your files.
      </p>
      <label className="field">
        Title
        <input
          className="input"
          autoFocus
          value={title}
          onFocus={(event) => event.target.select()}
          onChange={(event) => setTitle(event.target.value)}
        />
      </label>
      <div className="row">
        <label className="field grow">
          Branch
          <input
            className="input"
            value={branch}
            placeholder="Named after the title"
            onChange={(event) => setBranch(event.target.value)}
          />
        </label>
        <label className="field grow">
          Start from
          <input
            className="input"
            value={base}
            list="fork-bases"
            placeholder="The last commit here"
            onChange={(event) => setBase(event.target.value)}
          />
          <datalist id="fork-bases">
            {refs?.map((ref) => (
              <option key={ref} value={ref} />
            ))}
          </datalist>
        </label>
      </div>
      <CommandField
        label="Setup command"
        value={setupCommand ?? commands.setupCommand ?? ""}
        suggestion={commands.suggested.setupCommand}
        onChange={setSetupCommand}
      />
    </FormDialog>
  );
}
