import { useState } from "react";
import { useDraft } from "@/drafts";
import { requestNotifications, requestTrust, type Workspace } from "@/frame";
import type { AgentInfo } from "@/generated/protocol";
import { rpc } from "@/rpc";
import { Button, Dialog, ErrorNotice, formatCount, SegmentedControl, showDialog, showToast } from "@/ui";
import { showComparison } from "./ComparisonDialog";

const COUNT_OPTIONS = ["0", "1", "2", "3"].map((value) => ({ value, label: value }));

interface StartOptions {
  workspace: Workspace;
  agents: AgentInfo[];
  /** The composer's draft keys. The dialog edits the same drafts, so closing it loses no text. */
  promptKey: string;
  imagesKey: string;
}

export async function showStartDialog(options: StartOptions): Promise<void> {
  const { project } = options.workspace;
  if (!(await requestTrust(project))) return;
  if (await showDialog<boolean>((close) => <StartDialog {...options} close={close} />))
    await showComparison(project);
}

function StartDialog({
  workspace: { threadId },
  agents,
  promptKey,
  imagesKey,
  close,
}: StartOptions & { close(hasStarted?: boolean): void }) {
  const [prompt = "", setPrompt] = useDraft(threadId, promptKey);
  const [imageIds = [], setImageIds] = useDraft<string[]>(threadId, imagesKey);
  const usableAgents = agents.filter(({ problem }) => !problem);
  const [counts, setCounts] = useState(() =>
    usableAgents.map((_, index) => (usableAgents.length === 1 ? 2 : Number(index < 2))),
  );
  const [request, setRequest] = useState({ content: "", messageId: "" });
  const [isBusy, setIsBusy] = useState(false);
  const [failure, setFailure] = useState<unknown>();
  const names = usableAgents.flatMap(({ name }, index) => Array<string>(counts[index]!).fill(name));

  async function startAttempts(): Promise<void> {
    // A retry of the same request reuses its idempotency key: some attempts may have started before a disconnect.
    const content = JSON.stringify([prompt, names]);
    const messageId = request.content === content ? request.messageId : crypto.randomUUID();
    setRequest({ content, messageId });
    requestNotifications();
    setIsBusy(true);
    try {
      const { attempts } = await rpc.call("attempt/start", {
        threadId,
        messageId,
        prompt,
        imageIds,
        agents: names,
      });
      for (const { agent, error } of attempts)
        if (error) showToast(`${agent} did not start: ${error.message}`, { tone: "danger" });
      if (attempts.some(({ turnId }) => turnId)) {
        setPrompt(undefined);
        setImageIds(undefined);
        return close(true);
      }
    } catch (error) {
      setFailure(error);
    }
    setIsBusy(false);
  }

  const footer = (
    <>
      <Button onClick={() => close()}>{isBusy ? "Hide" : "Cancel"}</Button>
      <Button
        variant="primary"
        busy={isBusy}
        disabled={!names.length || !prompt.trim()}
        onClick={() => void startAttempts()}
      >
        Start {formatCount(names.length, "attempt")}
      </Button>
    </>
  );
  return (
    <Dialog title="Try several agents" onClose={() => close()} footer={footer}>
      <label className="field">
        Prompt{imageIds.length > 0 && `, with ${formatCount(imageIds.length, "image")}`}
        <textarea
          spellCheck
          autoFocus
          className="input"
          rows={5}
          readOnly={isBusy}
          value={prompt}
          onChange={({ target }) => setPrompt(target.value || undefined)}
        />
      </label>
      {usableAgents.map(({ name }, index) => (
        <div key={name} className="row">
          <span className="grow truncate">{name}</span>
          <SegmentedControl
            label={`Attempts by ${name}`}
            value={String(counts[index])}
            options={COUNT_OPTIONS}
            onChange={(value) =>
              setCounts(counts.map((count, other) => (other === index ? Number(value) : count)))
            }
          />
        </div>
      ))}
      <p className="muted">
        Each attempt gets its own worktree, from the last commit here. Uncommitted changes stay behind.
      </p>
      {Boolean(failure) && <ErrorNotice error={failure} />}
    </Dialog>
  );
}
