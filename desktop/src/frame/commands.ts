import { useEffect, useRef } from "react";
import { runAction } from "@/ui";
import { isKeyOwnedByFocus } from "@/ui/keyOwnership";
import { matchesShortcut } from "@/ui/shortcuts";
import type { Command } from "./feature";
import { useTabActive } from "./navigation";

const commandSources = new Set<{ current: Command[] }>();

/** Registers `commands` in the palette and on their shortcuts while the calling view is active. */
export function useCommands(commands: (Command | false | undefined)[]): void {
  const active = useTabActive();
  const source = useRef<Command[]>([]);
  useEffect(() => {
    source.current = commands.filter((command) => !!command);
  });
  useEffect(() => {
    if (!active) return;
    commandSources.add(source);
    return () => void commandSources.delete(source);
  }, [active]);
}

/** Returns the registered commands, those of the most recently activated view first. */
export function getActiveCommands(): Command[] {
  return [...commandSources].reverse().flatMap((source) => source.current);
}

export function useShortcuts(): void {
  useEffect(() => {
    function handleKeyDown(event: KeyboardEvent) {
      if (!event.key || event.isComposing || isKeyOwnedByFocus(event)) return;
      const command = getActiveCommands().find(({ keys }) => keys && matchesShortcut(keys, event));
      if (!command) return;
      event.preventDefault();
      event.stopPropagation();
      if (!event.repeat || command.repeatable) runAction(command.run);
    }
    // Uses the capture phase, because the editor and the terminal stop the propagation of key events.
    addEventListener("keydown", handleKeyDown, true);
    return () => removeEventListener("keydown", handleKeyDown, true);
  }, []);
}
