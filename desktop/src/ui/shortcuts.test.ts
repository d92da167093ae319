import { expect, test } from "vitest";
import { formatShortcut, matchesShortcut } from "./shortcuts";

const NO_MODIFIERS = { ctrlKey: false, metaKey: false, altKey: false, shiftKey: false };

test.each([
  ["mod+k", { key: "k", code: "KeyK", ctrlKey: true }, false, true],
  ["mod+k", { key: "k", code: "KeyK", ctrlKey: true }, true, false],
  ["mod+k", { key: "k", code: "KeyK", metaKey: true }, true, true],
  ["mod+p", { key: "P", code: "KeyP", ctrlKey: true, shiftKey: true }, false, false],
  ["mod+k", { key: "л", code: "KeyK", ctrlKey: true }, false, true],
  ["mod+k", { key: "t", code: "KeyK", ctrlKey: true }, false, false],
  ["alt+1", { key: "¡", code: "Digit1", altKey: true }, true, true],
  ["alt+3", { key: "#", code: "Digit3", altKey: true, ctrlKey: true }, false, false],
  ["/", { key: "/", code: "Digit7", shiftKey: true }, false, true],
  ["s", { key: "s", code: "KeyS", ctrlKey: true }, false, false],
])("%s and %j, on a Mac: %s", (shortcut, keyEvent, isMac, expected) => {
  expect(matchesShortcut(shortcut, { ...NO_MODIFIERS, ...keyEvent }, isMac)).toBe(expected);
});

test("shortcuts are formatted by each platform's convention", () => {
  expect([formatShortcut("mod+shift+p", false), formatShortcut("mod+shift+p", true)]).toEqual([
    "Ctrl+Shift+P",
    "⌘⇧P",
  ]);
});
