import { expect, test } from "vitest";
import type { Event, TurnSnapshot } from "@/generated/protocol";
import { applyEvent, createTurnRecord, getItemText } from "./history";

const createItem = (text: string) => ({ id: "item", payload: { text } });
const createEvent = (sequence: number, type: string, payload: object, turnId = "turn") =>
  ({ sequence, type, payload, turnId, itemId: "item" }) as Event;
const snapshot = { turn: { id: "turn" }, items: [createItem("one two")], approvals: [], sequence: 3 };

test("an event that a snapshot already holds is not applied twice", () => {
  const events = [
    createEvent(2, "item.created", { item: createItem("one") }),
    createEvent(3, "item.delta", { delta: " two" }),
    createEvent(4, "item.delta", { delta: " three" }),
  ];
  const records = events.reduce(applyEvent, [createTurnRecord([snapshot as unknown as TurnSnapshot])]);
  expect(
    records.flatMap(({ entries }) => entries.map(({ item: createItem }) => getItemText(createItem))),
  ).toEqual(["one two three"]);
});

test("only turn.started adds a Turn, so events of an unloaded Turn are ignored", () => {
  const events = [
    createEvent(1, "turn.updated", { turn: { id: "old" } }, "old"),
    createEvent(2, "turn.started", { turn: { id: "new" } }, "new"),
  ];
  expect(events.reduce(applyEvent, []).map(({ turn }) => turn.id)).toEqual(["new"]);
});
