import { showTab, type Workspace } from "@/frame";
import { sendIntent } from "@/frame/intents";

export type Panel = "tree" | "search";

declare module "@/frame/intents" {
  interface Intents {
    showFilesPanel: Panel;
  }
}

export function showPanel(panel: Panel): void {
  showTab("files");
  sendIntent("showFilesPanel", panel);
}

/**
 * Opens the "Go to file" dialog. Keys typed while it loads are buffered, so they never reach an editor or
 * terminal.
 */
export async function openQuickOpen(thread: Workspace["thread"]): Promise<void> {
  const keyBuffer = { text: "", controller: new AbortController() };
  function bufferKey(event: KeyboardEvent) {
    event.preventDefault();
    event.stopPropagation();
    if (event.key.length === 1 && !event.ctrlKey && !event.metaKey) keyBuffer.text += event.key;
  }
  addEventListener("keydown", bufferKey, { capture: true, signal: keyBuffer.controller.signal });
  try {
    const { showQuickOpen } = await import("./search/QuickOpen");
    await showQuickOpen(thread, () => (keyBuffer.controller.abort(), keyBuffer.text));
  } finally {
    keyBuffer.controller.abort();
  }
}
