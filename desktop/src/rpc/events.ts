import type { Event, Notifications } from "@/generated/protocol";
import type { RpcClient } from "./client";

type EventName = {
  [N in keyof Notifications]: Notifications[N] extends Event ? N : never;
}[keyof Notifications];

// A record, so that a new kind of event in the schema does not compile until it is listed.
const EVENT_NOTIFICATIONS = Object.keys({
  "thread.updated": true,
  "turn.started": true,
  "turn.updated": true,
  "turn.completed": true,
  "turn.recovered": true,
  "item.created": true,
  "item.delta": true,
  "item.updated": true,
  "approval.requested": true,
  "approval.resolved": true,
} satisfies Record<EventName, true>) as EventName[];

/**
 * Delivers a Thread's events to `onEvents` in order and exactly once, replaying those missed in a sequence gap,
 * an overflow or a restart. Returns the unsubscribe function.
 * `lastSequence` is the last event already seen: 0 for the whole history, undefined to start with the next
 * event.
 */
export function subscribeToThread(
  rpc: RpcClient,
  threadId: string,
  onEvents: (events: Event[]) => void,
  lastSequence?: number,
): () => void {
  const controller = new AbortController();
  let replaying = false;
  let needsReplay = false;

  function deliverEvents(events: Event[]): void {
    const newEvents = events.filter((event) => event.sequence > (lastSequence ?? 0));
    if (!newEvents.length) return;
    lastSequence = newEvents.at(-1)?.sequence;
    onEvents(newEvents);
  }

  async function replayMissedEvents(): Promise<void> {
    needsReplay = true;
    if (replaying || lastSequence === undefined) return;
    replaying = true;
    while (needsReplay) {
      needsReplay = false;
      // After a failure, the next event or connection starts the replay again.
      const page = await rpc
        .call("event/replay", { threadId, after: lastSequence }, controller.signal)
        .catch(() => undefined);
      if (!page) break;
      deliverEvents(page.events);
      needsReplay ||= page.hasMore;
    }
    replaying = false;
  }

  function handleEvent(event: Event): void {
    if (event.threadId !== threadId) return;
    if (lastSequence === undefined || event.sequence <= lastSequence + 1) deliverEvents([event]);
    else void replayMissedEvents();
  }

  const cleanups = [
    ...EVENT_NOTIFICATIONS.map((name) => rpc.on(name, handleEvent)),
    rpc.on("server.warning", () => void replayMissedEvents()),
    rpc.onReconnect(() => void replayMissedEvents()),
    () => controller.abort(),
  ];
  void replayMissedEvents();
  return () => cleanups.forEach((cleanup) => cleanup());
}
