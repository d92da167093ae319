import { Clock, Pause, Pencil, Play, X } from "lucide-react";
import { useWorkspace } from "@/frame";
import type { QueuedPrompt } from "@/generated/protocol";
import { invalidateQueries, rpc, useNotification, useRpc } from "@/rpc";
import { Button, formatCount, IconButton, runAction, showToast } from "@/ui";

/** Lists the Thread's queued prompts. `onEdit` receives one that the user has taken out of the queue to edit. */
export function PromptQueue({ onEdit }: { onEdit(prompt: QueuedPrompt): void }) {
  const { threadId } = useWorkspace();
  const queue = useRpc("queue/list", { threadId }, { refetchOnWindowFocus: true }).data;
  useNotification(
    "thread.updated",
    (event) => void invalidateQueries("queue/list", { threadId: event.threadId }),
  );
  if (!queue?.prompts.length) return null;

  async function removePrompt(
    prompt: QueuedPrompt,
    onRemoved: (prompt: QueuedPrompt) => void,
  ): Promise<void> {
    const { accepted } = await rpc.call("queue/remove", { threadId, messageId: prompt.messageId });
    if (accepted) onRemoved(prompt);
    else showToast("That prompt has already left the queue.", { tone: "warning" });
  }

  const showRemovedToast = (prompt: QueuedPrompt) =>
    showToast("Removed the prompt", { action: { label: "Edit it", run: () => onEdit(prompt) } });
  return (
    <section className="conversation-queue" aria-label="Queued prompts">
      <div className="row small muted">
        {queue.isPaused ? <Pause aria-hidden /> : <Clock aria-hidden />}
        <span className="grow">{queue.isPaused ? "The queue is paused" : "Sent when this Turn is done"}</span>
        {queue.isPaused && (
          <Button small icon={Play} onClick={() => runAction(() => rpc.call("queue/resume", { threadId }))}>
            Resume
          </Button>
        )}
      </div>
      <ol className="scroll">
        {queue.prompts.map((prompt) => (
          <li key={prompt.messageId} className="row">
            <span className="grow truncate" title={prompt.prompt.slice(0, 1000)}>
              {prompt.prompt.slice(0, 200)}
            </span>
            <span className="small muted">
              {prompt.imageIds.length > 0 && `${formatCount(prompt.imageIds.length, "image")} · `}
              {prompt.agent}
            </span>
            <IconButton
              small
              icon={Pencil}
              label="Edit"
              onClick={() => runAction(() => removePrompt(prompt, onEdit))}
            />
            <IconButton
              small
              icon={X}
              label="Remove"
              onClick={() => runAction(() => removePrompt(prompt, showRemovedToast))}
            />
          </li>
        ))}
      </ol>
    </section>
  );
}
