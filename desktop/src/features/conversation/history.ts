import type { Approval, Event, Item, Turn, TurnSnapshot } from "@/generated/protocol";

/** An Item and its Approval. `lastSequence` is the last event already applied, which makes replay idempotent. */
export interface TurnEntry {
  item: Item;
  approval?: Approval;
  lastSequence: number;
}

export interface TurnRecord {
  turn: Turn;
  entries: TurnEntry[];
  lastSequence: number;
}

export function createTurnRecord([first, ...rest]: [TurnSnapshot, ...TurnSnapshot[]]): TurnRecord {
  const entries = [first, ...rest].flatMap(({ items, approvals, sequence }) =>
    items.map((item) => ({
      item,
      approval: approvals.find(({ itemId }) => itemId === item.id),
      lastSequence: sequence,
    })),
  );
  return { turn: first.turn, entries, lastSequence: first.sequence };
}

/** Returns `records` with `event` applied. Unaffected records keep their identity, so they do not re-render. */
export function applyEvent(records: TurnRecord[], event: Event): TurnRecord[] {
  const { turn } = event.payload as { turn?: Turn };
  const existing = records.find((record) => record.turn.id === event.turnId);
  if (!existing)
    return turn && event.type === "turn.started"
      ? [...records, { turn, entries: [], lastSequence: 0 }]
      : records;
  const updated = turn
    ? { ...existing, turn: event.sequence > existing.lastSequence ? turn : existing.turn }
    : { ...existing, entries: applyItemEvent(existing.entries, event) };
  return records.map((record) => (record === existing ? updated : record));
}

function applyItemEvent(entries: TurnEntry[], event: Event): TurnEntry[] {
  const { item, approval, delta } = event.payload as { item?: Item; approval?: Approval; delta?: string };
  const index = entries.findLastIndex((entry) => entry.item.id === event.itemId);
  const entry = entries[index];
  if (!entry) return item ? [...entries, { item, lastSequence: 0 }] : entries;
  if (event.sequence <= entry.lastSequence) return entries;
  const payload = { ...entry.item.payload, text: getItemText(entry.item) + (delta ?? "") };
  return entries.with(index, {
    ...entry,
    item: item ?? (delta ? { ...entry.item, payload } : entry.item),
    approval: approval ?? entry.approval,
  });
}

export function getItemText({ payload }: Item): string {
  return typeof payload.text === "string" ? payload.text : "";
}
