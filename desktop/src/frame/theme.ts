import { useSyncExternalStore } from "react";
import { usePreference } from "@/ui";
import { getPreference, setPreference } from "@/ui/preferences";

export type ThemeChoice = "system" | "light" | "dark";

const prefersDarkQuery = matchMedia("(prefers-color-scheme: dark)");
const listeners = new Set<() => void>();

function resolveTheme(): "light" | "dark" {
  const choice = getPreference<ThemeChoice>("theme", "system");
  if (choice !== "system") return choice;
  return prefersDarkQuery.matches ? "dark" : "light";
}

// Updates the CSS variables before notifying listeners, which may read them with getComputedStyle.
function applyTheme(): void {
  document.documentElement.dataset.theme = resolveTheme();
  for (const listener of listeners) listener();
}

function subscribeToTheme(listener: () => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

prefersDarkQuery.addEventListener("change", applyTheme);
applyTheme();

export function setThemeChoice(choice: ThemeChoice): void {
  setPreference("theme", choice);
  applyTheme();
}

export function useThemeChoice(): ThemeChoice {
  return usePreference<ThemeChoice>("theme", "system")[0];
}

export function useTheme(): "light" | "dark" {
  return useSyncExternalStore(subscribeToTheme, resolveTheme);
}
