import { useCallback } from "react";
import { create } from "zustand";
import { persist } from "zustand/middleware";
import { showToast } from "./toasts";

const usePreferences = create(
  persist<Record<string, unknown>>(() => ({}), {
    name: "workbench.preferences",
    version: 1,
    // Replaces the state instead of merging, so that a key deleted by another browser tab is deleted here too.
    merge: (stored) => ({ ...(stored as object) }),
  }),
);

// Rehydrates on each change, so that one browser tab does not overwrite another's newer values.
globalThis.addEventListener?.("storage", () => void usePreferences.persist.rehydrate());

export function getPreference<T>(key: string, defaultValue: T): T {
  return (usePreferences.getState()[key] as T | undefined) ?? defaultValue;
}

export function setPreference(key: string, value: unknown): void {
  try {
    usePreferences.setState({ [key]: value });
  } catch {
    warnStorageFull();
  }
}

function warnStorageFull(): void {
  showToast("The browser has no room for unsaved text. Save before you reload.", { tone: "warning" });
}

/** Works like `useState`, but the value is shared by `key` and persisted in localStorage. */
export function usePreference<T>(key: string, defaultValue: T): [T, (value: T) => void] {
  const stored = usePreferences((preferences) => preferences[key] as T | undefined);
  return [stored ?? defaultValue, useCallback((value: T) => setPreference(key, value), [key])];
}
