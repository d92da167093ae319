import type { Transport } from "./transport";
import { getLaunchSecret } from "./launch";
import { createWebSocketTransport } from "./websocket";

export type { Transport, TransportListener } from "./transport";
export { getInitialThreadId } from "./launch";

export async function createTransport(): Promise<Transport> {
  if ("__TAURI_INTERNALS__" in window) return (await import("./tauri")).createTauriTransport();
  return createWebSocketTransport(getLaunchSecret());
}
