import { Channel, invoke } from "@tauri-apps/api/core";
import { open as openDialog } from "@tauri-apps/plugin-dialog";
import { openUrl } from "@tauri-apps/plugin-opener";
import { isWebLink, type Transport } from "./transport";

/** `Event` in src-tauri/src/sidecar.rs. */
type SidecarEvent = { line: string } | { closed: string };

/**
 * Creates the transport to the desktop app's sidecar. The sidecar survives a reload, so a response for the
 * previous page may still arrive: request ids must be unique across page loads.
 */
export function createTauriTransport(): Transport {
  let channel: Channel<SidecarEvent> | undefined;
  let sendBuffer = "";
  let sending = false;

  // Tauri does not order concurrent calls, so only one is in flight and later lines are batched into the next.
  async function flushBuffer(): Promise<void> {
    sending = true;
    while (sendBuffer) {
      const lines = sendBuffer;
      sendBuffer = "";
      // A write fails only after the sidecar has exited, which the channel reports.
      await invoke("send", { lines }).catch(() => undefined);
    }
    sending = false;
  }

  function closeChannel(): void {
    channel = undefined;
    sendBuffer = "";
  }

  return {
    async open(listener) {
      closeChannel();
      const newChannel = new Channel<SidecarEvent>((event) => {
        if (channel !== newChannel) return;
        if ("line" in event) return listener.onLine(event.line);
        closeChannel();
        listener.onClose(event.closed);
      });
      channel = newChannel;
      await invoke("attach", { channel: newChannel }).catch((reason: unknown) => {
        throw new Error(String(reason));
      });
    },
    send(line) {
      if (!channel) return;
      sendBuffer += `${line}\n`;
      if (!sending) void flushBuffer();
    },
    pickDirectory: () => openDialog({ directory: true, title: "Add a project" }),
    openLink(url) {
      // The capability's patterns match the scheme in lower case only.
      if (isWebLink(url)) void openUrl(url.replace(/^\w+/, (scheme) => scheme.toLowerCase()));
    },
  };
}
