import "./composer.css";
import { ArrowUp, CircleStop, Copy, ImagePlus, ListPlus, Plus } from "lucide-react";
import { useRef, useState } from "react";

import { getDraft, useDraft } from "@/drafts";
import { requestNotifications, useIntent, useWorkspace } from "@/frame";
import { MAX_PROMPT_IMAGES } from "@/generated/limits";
import type { AgentInfo, QueuedPrompt, Turn } from "@/generated/protocol";
import { rpc } from "@/rpc";
import { Button, copyText, ErrorNotice, IconButton, Notice, showErrorToast, usePreference } from "@/ui";
import { AgentMenu, OptionMenus } from "./AgentMenus";
import { showAgentsDialog } from "./AgentsDialog";
import { PromptImages } from "./PromptImages";
import { PromptInput } from "./PromptInput";
import { PromptQueue } from "./PromptQueue";
import { useAgentProfile } from "./useAgentProfile";

const PROMPT_KEY = "prompt";
const IMAGES_KEY = "prompt.images";

const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

type Message = Omit<QueuedPrompt, "messageId">;

interface ComposerProps {
  agents: AgentInfo[];
  agentsError: Error | null;
  turns: Turn[];
}

export function Composer({ agents, agentsError, turns }: ComposerProps) {
  const workspace = useWorkspace();
  const { threadId, thread, trusted } = workspace;
  const [draft = "", setDraft] = useDraft(threadId, PROMPT_KEY);
  const [imageIds = [], setImageIds] = useDraft<string[]>(threadId, IMAGES_KEY);
  const textareaRef = useRef<HTMLTextAreaElement>(null);
  const fileInputRef = useRef<HTMLInputElement>(null);
  const pendingMessage = useRef({ content: "", messageId: "" });
  const [sending, setSending] = useState(false);
  const [uploadCount, setUploadCount] = useState(0);
  const [failure, setFailure] = useState<unknown>();
  const [selectedAgentName, setSelectedAgentName] = useState<string>();
  const [defaultAgentName, setDefaultAgentName] = usePreference("conversation.agent", "");

  const findAgent = (name?: string | null) => agents.find((agent) => agent.name === name);
  const agent =
    findAgent(selectedAgentName) ??
    findAgent(turns.findLast((turn) => turn.agent)?.agent) ??
    findAgent(defaultAgentName) ??
    agents[0];
  const profileState = useAgentProfile(agent?.name);
  const { profile } = profileState;
  const activeTurn = turns.find(({ completedAt }) => !completedAt);
  const canSend = agent && trusted && !sending && !uploadCount && !thread.archivedAt;

  function addImageIds(ids: string[]): void {
    if (ids.length) setImageIds([...new Set([...(getDraft<string[]>(threadId, IMAGES_KEY) ?? []), ...ids])]);
  }

  function addToDraft(message: Partial<Message>): void {
    setDraft([getDraft(threadId, PROMPT_KEY), message.prompt].filter(Boolean).join("\n\n") || undefined);
    addImageIds(message.imageIds ?? []);
    if (message.agent) setSelectedAgentName(message.agent);
  }

  async function attachImages(files: File[]): Promise<void> {
    setUploadCount((count) => count + 1);
    setFailure(undefined);
    try {
      if (profile?.acceptsImages === false) throw new Error(`${agent?.name} does not accept images.`);
      if (imageIds.length + files.length > MAX_PROMPT_IMAGES)
        throw new Error(`A prompt takes up to ${MAX_PROMPT_IMAGES} images.`);
      const { uploadImage } = await import("./images");
      for (const file of files) addImageIds([await uploadImage(threadId, file)]);
    } catch (error) {
      setFailure(error);
    }
    setUploadCount((count) => count - 1);
  }

  async function sendMessage(message: Message): Promise<void> {
    // A retry reuses `messageId` as an idempotency key: the server may have started the Turn before a disconnect.
    const content = JSON.stringify(message);
    if (pendingMessage.current.content !== content)
      pendingMessage.current = { content, messageId: crypto.randomUUID() };
    requestNotifications();
    setSending(true);
    setFailure(undefined);
    try {
      const { messageId } = pendingMessage.current;
      // A queued prompt stays visible and removable while it waits for setup.
      const shouldQueue = activeTurn || thread.setupStatus === "pending" || thread.setupStatus === "running";
      await rpc.call(shouldQueue ? "queue/add" : "turn/start", { threadId, messageId, ...message });
      pendingMessage.current = { content: "", messageId: "" };
    } catch (error) {
      setFailure(error);
      addToDraft(message);
    }
    setSending(false);
  }

  function sendDraft(): void {
    if (!canSend || !draft.trim()) return;
    setDraft(undefined);
    setImageIds(undefined);
    void sendMessage({ prompt: draft, agent: agent.name, imageIds });
  }

  async function trySeveralAgents(): Promise<void> {
    const { showStartDialog } = await import("../attempts/StartDialog");
    await showStartDialog({ workspace, agents, promptKey: PROMPT_KEY, imagesKey: IMAGES_KEY });
  }

  function editMessage(message: Partial<Message>): void {
    addToDraft(message);
    textareaRef.current?.focus();
  }

  useIntent("sendToPrompt", ({ text: prompt, submit, agent: agentName, imageIds = [] }) => {
    if (submit && canSend && !activeTurn)
      void sendMessage({ prompt, agent: agentName ?? agent.name, imageIds });
    else editMessage({ prompt, agent: agentName, imageIds });
  });

  const problem = failure ?? agentsError;
  return (
    <div className="conversation-composer">
      <PromptQueue onEdit={editMessage} />
      {Boolean(problem) && <ErrorNotice error={problem} />}
      {thread.archivedAt && <Notice>This Thread is archived, and takes no prompts.</Notice>}
      <div className="conversation-input">
        <PromptImages
          imageIds={imageIds}
          onRemove={(imageId) => setImageIds(imageIds.filter((other) => other !== imageId))}
        />
        <PromptInput
          ref={textareaRef}
          value={draft}
          placeholder={
            !agent
              ? "No agent is set up yet."
              : activeTurn
                ? "Queue the next prompt…"
                : `Ask ${agent.name}… (@ for files, / for commands)`
          }
          commands={profile?.commands ?? []}
          onChange={(text) => {
            setDraft(text || undefined);
            if (text === "/") profileState.probe();
          }}
          onSubmit={sendDraft}
          onFiles={(files) => void attachImages(files)}
        />
        <div className="row">
          <div className="row wrapping grow">
            {agent ? (
              <>
                <AgentMenu
                  agents={agents}
                  selected={agent.name}
                  onTrySeveral={trySeveralAgents}
                  onSelect={(name) => [setSelectedAgentName, setDefaultAgentName].forEach((set) => set(name))}
                />
                <OptionMenus {...profileState} />
              </>
            ) : (
              <Button small variant="primary" icon={Plus} onClick={() => void showAgentsDialog()}>
                Add an agent
              </Button>
            )}
          </div>
          {!agent && draft && (
            <IconButton small icon={Copy} label="Copy the prompt" onClick={() => void copyText(draft)} />
          )}
          {agent && profile?.acceptsImages !== false && (
            <IconButton
              small
              icon={ImagePlus}
              label="Attach images"
              busy={uploadCount > 0}
              onClick={() => fileInputRef.current?.click()}
            />
          )}
          <input
            ref={fileInputRef}
            type="file"
            hidden
            multiple
            accept={IMAGE_TYPES.join()}
            onChange={({ target }) => {
              void attachImages([...(target.files ?? [])]);
              target.value = "";
            }}
          />
          {activeTurn && !activeTurn.source && <StopButton turn={activeTurn} />}
          {agent && (
            <Button
              small
              variant="primary"
              icon={activeTurn ? ListPlus : ArrowUp}
              busy={sending}
              disabled={!sending && !(canSend && draft.trim())}
              onClick={sendDraft}
            >
              {activeTurn ? "Queue" : "Send"}
            </Button>
          )}
        </div>
      </div>
    </div>
  );
}

function StopButton({ turn }: { turn: Turn }) {
  const interruptTurn = () =>
    rpc.call("turn/interrupt", { threadId: turn.threadId, turnId: turn.id }).catch(showErrorToast);
  return (
    <Button small icon={CircleStop} busy={Boolean(turn.interruptRequestedAt)} onClick={interruptTurn}>
      Stop
    </Button>
  );
}
