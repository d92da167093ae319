import { isWebLink, type Transport } from "./transport";

const NO_SECRET_MESSAGE =
  "This tab has no key to the server. Open the full address that “workbench open” printed.";
// Browser storage is per origin, so unsaved text is only available on the same port.
const UNREACHABLE_MESSAGE = `Run “workbench open --port ${location.port || 80}” and open the address that it prints. Your unsaved text will be there.`;

export function createWebSocketTransport(secret: string | null): Transport {
  let socket: WebSocket | undefined;

  function closeSocket(): void {
    const previous = socket;
    socket = undefined;
    previous?.close();
  }

  return {
    open: (listener) =>
      new Promise((resolve, reject) => {
        closeSocket();
        if (!secret) return reject(new Error(NO_SECRET_MESSAGE));
        const newSocket = new WebSocket(`ws://${location.host}/rpc?${new URLSearchParams({ secret })}`);
        socket = newSocket;
        newSocket.onclose = () => reject(new Error(UNREACHABLE_MESSAGE));
        newSocket.onmessage = (event: MessageEvent<string>) => listener.onLine(event.data);
        newSocket.onopen = () => {
          newSocket.onclose = (event) => {
            if (socket === newSocket)
              listener.onClose(event.reason || "The connection to the server was lost.");
          };
          resolve();
        };
      }),
    send(line) {
      if (socket?.readyState === WebSocket.OPEN) socket.send(line);
    },
    openLink(url) {
      if (isWebLink(url)) window.open(url, "_blank", "noopener,noreferrer");
    },
  };
}
