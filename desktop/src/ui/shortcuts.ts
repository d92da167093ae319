// A shortcut is written "mod+shift+p". `mod` is Command on a Mac and Ctrl elsewhere.
export const IS_MAC = /Mac/.test(globalThis.navigator?.userAgent ?? "");
const MAC_KEY_SYMBOLS: Record<string, string> = { mod: "⌘", ctrl: "⌃", alt: "⌥", shift: "⇧", enter: "↩" };

type KeyPress = Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">;

export function matchesShortcut(shortcut: string, event: KeyPress, isMac = IS_MAC): boolean {
  const parts = shortcut.split("+").map((part) => (part === "mod" ? (isMac ? "meta" : "ctrl") : part));
  const key = parts.at(-1) ?? "";
  // With Alt on a Mac, and on non-Latin layouts, `event.key` differs from the physical key.
  const physicalKey = /^(?:Key|Digit)(.)$/.exec(event.code)?.[1]?.toLowerCase();
  const typedKey = event.key.toLowerCase();
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  const isSymbol = /^\W$/.test(key);
  return (
    (typedKey === key || (hasModifier && !/^[a-z]$/.test(typedKey) && physicalKey === key)) &&
    event.ctrlKey === parts.includes("ctrl") &&
    event.metaKey === parts.includes("meta") &&
    event.altKey === parts.includes("alt") &&
    (isSymbol || event.shiftKey === parts.includes("shift"))
  );
}

export function formatShortcut(shortcut: string, isMac = IS_MAC): string {
  const capitalize = (part: string) => part.charAt(0).toUpperCase() + part.slice(1);
  const parts = shortcut.split("+");
  if (isMac) return parts.map((part) => MAC_KEY_SYMBOLS[part] ?? capitalize(part)).join("");
  return parts.map((part) => capitalize(part === "mod" ? "ctrl" : part)).join("+");
}

/**
 * Returns whether `event` is part of an IME composition. WebKit ends the composition before Enter, with keyCode
 * 229.
 */
export function isComposing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}
