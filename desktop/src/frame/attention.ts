import { useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useSyncExternalStore } from "react";
import type { AttentionEntry } from "@/generated/protocol";
import { rpc } from "@/rpc";
import { fetchOffsetPages } from "@/rpc/pagination";
import { showErrorToast } from "@/ui";
import { showConversation, useTabActive } from "./navigation";
import { useWorkspace } from "./workspace";

export const STATE_LABELS: Record<AttentionEntry["state"], string> = {
  waiting: "Waiting for you",
  failed: "Failed",
  finished: "Finished",
  running: "Running",
};

/** Returns the Threads of all projects that need the user or are running. Undefined while loading. */
export function useAttentionEntries(): AttentionEntry[] | undefined {
  return useQuery({
    queryKey: ["thread/attention", {}, "all"],
    queryFn: async ({ signal }) =>
      (await fetchOffsetPages((offset) => rpc.call("thread/attention", { offset }, signal))).flatMap(
        (page) => page.entries,
      ),
    // Deleting a Thread or project from another client sends no event.
    refetchOnWindowFocus: true,
  }).data;
}

export function countNeedingUser(entries: AttentionEntry[] = []): number {
  return entries.filter(({ needsUser }) => needsUser).length;
}

export function formatThreadName({ projectName, thread }: AttentionEntry): string {
  return `${projectName} / ${thread.title}`;
}

export function canRequestNotifications(): boolean {
  return globalThis.Notification?.permission === "default";
}

/** Asks for permission to show system notifications, unless the user has answered. Call it during a click or key press. */
export function requestNotifications(): void {
  if (canRequestNotifications()) void Notification.requestPermission();
}

/** In the desktop app, Tauri's notification plugin replaces `Notification`. */
function showSystemNotification(entry: AttentionEntry): void {
  if (document.hasFocus() || globalThis.Notification?.permission !== "granted") return;
  const notification = new Notification(formatThreadName(entry), {
    body: STATE_LABELS[entry.state],
    // Several browser tabs report the same change.
    tag: `${entry.thread.id}:${entry.thread.updatedAt}`,
  });
  notification.onclick = () => {
    focus();
    showConversation(entry.thread);
  };
}

/** Shows a system notification when a Thread comes to need the user while the window is not in front. */
export function useSystemNotifications(entries: AttentionEntry[] | undefined): void {
  const previousStates = useRef<Map<string, string>>(undefined);
  useEffect(() => {
    if (!entries) return;
    const needingUser = entries.filter(({ needsUser }) => needsUser);
    for (const entry of needingUser)
      if (previousStates.current && previousStates.current.get(entry.thread.id) !== entry.state)
        showSystemNotification(entry);
    previousStates.current = new Map(needingUser.map(({ thread, state }) => [thread.id, state]));
  }, [entries]);
}

function subscribeToFocus(listener: () => void): () => void {
  const controller = new AbortController();
  for (const type of ["focus", "blur"]) addEventListener(type, listener, { signal: controller.signal });
  return () => controller.abort();
}

/** Marks the selected Thread as read while the calling view is shown and the window is in front. */
export function useMarkAsRead(): void {
  const { thread } = useWorkspace();
  const hasFocus = useSyncExternalStore(subscribeToFocus, () => document.hasFocus());
  const isSeen = useTabActive() && hasFocus;
  useEffect(() => {
    if (isSeen && thread.isUnread)
      rpc.call("thread/acknowledge", { threadId: thread.id }).catch(showErrorToast);
  }, [isSeen, thread]);
}
