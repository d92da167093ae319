import { useEffect, useEffectEvent } from "react";
import { create } from "zustand";
import type { Commit } from "@/generated/protocol";
import { showPane, showTab, useNavigation } from "./navigation";
import { useWorkspace } from "./workspace";

/** Messages between features, by name. A feature adds its own through `declare module "@/frame/intents"`. */
export interface Intents {
  openFile: { path: string; line?: number; column?: number };
  showChanges: { turnId?: string; commit?: Commit; path?: string };
  /**
   * With `submit`, starts the Turn immediately if an agent is ready. Otherwise appends `text` to the prompt
   * draft.
   */
  sendToPrompt: { text: string; submit?: boolean; agent?: string; imageIds?: string[] };
  setUpAgents: object;
}

const usePendingIntents = create<{ name: string; threadId: string | undefined; value: unknown }[]>(() => []);

/** Queues an intent for the selected Thread. It is delivered once its `useIntent` handler is mounted. */
export function sendIntent<N extends keyof Intents>(name: N, value: Intents[N]): void {
  const { threadId } = useNavigation.getState();
  usePendingIntents.setState((intents) => [...intents, { name, threadId, value }], true);
}

export function useIntent<N extends keyof Intents>(name: N, handler: (value: Intents[N]) => void): void {
  const { threadId } = useWorkspace();
  const handle = useEffectEvent(handler);
  const nextIntent = usePendingIntents((intents) =>
    intents.find((intent) => intent.name === name && intent.threadId === threadId),
  );
  useEffect(() => {
    if (!nextIntent) return;
    usePendingIntents.setState((intents) => intents.filter((intent) => intent !== nextIntent), true);
    handle(nextIntent.value as Intents[N]);
  }, [nextIntent]);
}

export function openFile(target: Intents["openFile"]): void {
  showTab("files");
  sendIntent("openFile", target);
}

export function showChanges(target: Intents["showChanges"] = {}): void {
  showTab("changes");
  sendIntent("showChanges", target);
}

export function sendToPrompt(prompt: Intents["sendToPrompt"]): void {
  showPane();
  sendIntent("sendToPrompt", prompt);
}
