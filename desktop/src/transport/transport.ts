export interface TransportListener {
  onLine(line: string): void;
  onClose(reason: string): void;
}

/** Sends and receives JSON-RPC messages, one per line and in order. */
export interface Transport {
  /** Connects, and rejects if the server is unreachable. After `onClose`, it restarts the sidecar or reconnects. */
  open(listener: TransportListener): Promise<void>;
  send(line: string): void;

  pickDirectory?(): Promise<string | null>;
  /** Opens an http or https link in the user's browser, and ignores any other. */
  openLink(url: string): void;
}

export function isWebLink(url: string): boolean {
  return /^https?:\/\//i.test(url);
}
