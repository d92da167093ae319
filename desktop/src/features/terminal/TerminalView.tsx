import { ClipboardPaste, Copy, Eraser, TextSelect } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { useCommands, useTabActive, useTheme } from "@/frame";
import type { TerminalInfo } from "@/generated/protocol";
import { ContextMenu, usePreference } from "@/ui";
import { IS_MAC } from "@/ui/shortcuts";
import { type TerminalListeners, TerminalSession } from "./TerminalSession";
import { getTerminalTheme } from "./theme";

const CLIPBOARD_KEYS = IS_MAC ? "mod" : "ctrl+shift";

interface TerminalViewProps {
  info: TerminalInfo;
  isNew: boolean;
  isVisible: boolean;
  /** The visible terminal takes focus whenever this value changes. */
  focusToken: unknown;
  listeners: TerminalListeners;
}

export function TerminalView({ isVisible, focusToken, listeners, ...props }: TerminalViewProps) {
  const element = useRef<HTMLDivElement>(null);
  const [{ info, isNew }] = useState(props);
  const [screen, setScreen] = useState<TerminalSession>();
  const [screenReader, setScreenReader] = usePreference("terminal.screenReader", false);
  const theme = useTheme();
  const focused = useTabActive() && isVisible;
  const onTitle = useEffectEvent(listeners.onTitle);
  const onExit = useEffectEvent(listeners.onExit);

  useEffect(() => {
    if (!element.current) return;
    const created = new TerminalSession(element.current, info, {
      onTitle: (text) => onTitle(text),
      onExit: (exitCode) => onExit(exitCode),
    });
    void created.attach(isNew);
    setScreen(created);
    return () => created.dispose();
  }, [info, isNew]);

  useEffect(() => {
    if (screen) screen.xterm.options = { theme: getTerminalTheme(), screenReaderMode: screenReader };
  }, [screen, theme, screenReader]);

  useEffect(() => {
    // Does not take focus from the tab list during arrow-key navigation.
    if (focused && !document.activeElement?.matches("[role=tab]:focus-visible")) screen?.xterm.focus();
  }, [screen, focused, focusToken]);

  const withRefocus = (action: (screen: TerminalSession) => unknown) => async () => {
    if (screen) await action(screen);
    screen?.xterm.focus();
  };
  const paste = withRefocus(async ({ xterm }) => xterm.paste(await navigator.clipboard.readText()));
  const clear = withRefocus(({ xterm }) => xterm.clear());
  const toggleScreenReader = () => setScreenReader(!screenReader);
  useCommands([
    isVisible && { group: "Terminal", title: "Clear the terminal", icon: Eraser, run: clear },
    isVisible && {
      group: "Terminal",
      title: `Turn screen reader support ${screenReader ? "off" : "on"}`,
      run: toggleScreenReader,
    },
  ]);

  return (
    <ContextMenu
      items={[
        {
          label: "Copy",
          icon: Copy,
          keys: `${CLIPBOARD_KEYS}+c`,
          run: withRefocus((screen) => screen.copy()),
        },
        { label: "Paste", icon: ClipboardPaste, keys: `${CLIPBOARD_KEYS}+v`, run: paste },
        { label: "Select all", icon: TextSelect, run: withRefocus(({ xterm }) => xterm.selectAll()) },
        "separator",
        { label: "Clear", icon: Eraser, run: clear },
        { label: "Screen reader support", checked: screenReader, run: toggleScreenReader },
      ]}
    >
      <div ref={element} className="terminal-screen" inert={!isVisible} />
    </ContextMenu>
  );
}
