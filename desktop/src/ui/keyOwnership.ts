const TEXT_FIELDS = "input:not([type=checkbox]), textarea, select, [role=textbox]";

/**
 * Whether the user may be typing: the last element to receive focus is a text field, or is inside an element with
 * `data-owns-keys`. It outlives that element, so typing does not turn into shortcuts if it is removed or disabled.
 */
let isTyping = false;

function isTypingTarget(element: Element): boolean {
  return !!element.closest(`${TEXT_FIELDS}, [data-owns-keys]`);
}

/** Starts tracking the focus for `isKeyOwnedByFocus`. */
export function trackTypingFocus(): void {
  addEventListener("focusin", ({ target }) => {
    isTyping = target instanceof Element && isTypingTarget(target) && !target.closest(".dialog");
  });
  addEventListener("pointerdown", () => (isTyping = false), true);
  addEventListener("keydown", ({ key }) => (isTyping &&= key !== "Escape"), true);
}

/**
 * Returns whether `event` belongs to the focused control, and so must not run a shortcut: any key in a dialog or
 * menu; Ctrl+letter in a terminal; and while typing, plain keys, undo, and Enter with any modifier.
 */
export function isKeyOwnedByFocus(event: KeyboardEvent): boolean {
  const target = event.target instanceof Element ? event.target : document.body;
  if (target.closest(".dialog, .menu")) return true;
  if (target.closest(".xterm") && !event.metaKey && !event.shiftKey && /^[a-z]$/.test(event.key)) return true;
  if (!(target === document.body ? isTyping : isTypingTarget(target))) return false;
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  return !hasModifier || ["z", "enter"].includes(event.key.toLowerCase());
}
