// A Thread's unsent text, such as its prompt, its commit message and its review comments.
import { useCallback } from "react";
import { useStore } from "zustand";
import { DraftStore } from "./DraftStore";

/** Text, or a list of ids or of items that have one. */
type DraftValue = string | readonly (string | { id: string })[];

const storesByThread = new Map<string, DraftStore<DraftValue>>();

export function getThreadDrafts(threadId: string): DraftStore<DraftValue> {
  const store = storesByThread.get(threadId) ?? new DraftStore(threadId, mergeValues);
  storesByThread.set(threadId, store);
  return store;
}

export function getDraft<T extends DraftValue = string>(threadId: string, key: string): T | undefined {
  return getThreadDrafts(threadId).get(key) as T | undefined;
}

/** Sets a draft, or deletes it if `value` is undefined. */
export function setDraft<T extends DraftValue>(threadId: string, key: string, value: T | undefined): void {
  getThreadDrafts(threadId).set(key, value);
}

/** Works like `useState`, but the value is kept in the server's store and shared by every window. */
export function useDraft<T extends DraftValue = string>(
  threadId: string,
  key: string,
): [T | undefined, (value: T | undefined) => void] {
  const value = useStore(getThreadDrafts(threadId).values, (values) => values.get(key) as T | undefined);
  return [value, useCallback((newValue) => setDraft(threadId, key, newValue), [threadId, key])];
}

function mergeValues(ours: DraftValue, theirs: DraftValue): DraftValue {
  if (typeof ours !== "string" || typeof theirs !== "string") {
    const items = [theirs, ours].flatMap((list) => (typeof list === "string" ? [] : list));
    return [...new Map(items.map((item) => [typeof item === "string" ? item : item.id, item])).values()];
  }
  if (ours.includes(theirs)) return ours;
  return theirs.includes(ours) ? theirs : `${theirs}\n\n${ours}`;
}
