import { createStore } from "zustand/vanilla";
import type { Transport } from "@/transport";
import type {
  Capabilities,
  MethodParams,
  MethodResults,
  Notifications,
  RpcError,
} from "@/generated/protocol";
import { createCancelledError, getErrorMessage, RpcFailure } from "./errors";

export type Method = keyof MethodParams;
export type PagedMethod = { [M in Method]: "nextCursor" extends keyof MethodResults[M] ? M : never }[Method];

export interface ConnectionState {
  /** `lost` retries automatically; `failed` waits for `reconnect`. */
  status: "connecting" | "ready" | "lost" | "failed";
  reason: string;
  /** Incremented on each connection. Session state in the server must be recreated when it changes. */
  epoch: number;
}

interface Message {
  id?: number;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: RpcError;
}

const RETRY_DELAYS_MS = [200, 1000, 3000];
/** A disconnect sooner than this counts as a crash loop, and does not reset the retry count. */
const STABLE_AFTER_MS = 10_000;
const CLIENT_INFO = { name: "workbench-inspector", version: "1", surface: "desktop" } as const;

export class RpcClient {
  readonly connection = createStore<ConnectionState>(() => ({ status: "connecting", reason: "", epoch: 0 }));
  transport: Transport | undefined;
  /** Rewords each error that the server returns. */
  translateError = (failure: RpcFailure) => failure;
  #capabilities: Capabilities | undefined;
  #pendingRequests = new Map<
    number,
    { method: Method; resolve(result: unknown): void; reject(error: RpcFailure): void }
  >();
  #listeners = new Map<string, Set<(params: never) => void>>();
  #settleListeners: (() => void)[] = [];
  // The sidecar survives a reload, so ids must not collide with those of the previous page.
  #nextId = Date.now() * 1000;
  #retryCount = 0;
  #retryTimer: ReturnType<typeof setTimeout> | undefined;

  start(transport: Transport): Promise<void> {
    this.transport = transport;
    return this.#connect();
  }

  reconnect(): Promise<void> {
    clearTimeout(this.#retryTimer);
    this.#retryCount = 0;
    this.connection.setState({ status: "connecting" });
    return this.#connect();
  }

  /** Returns whether a request to one of `methods` is in flight. */
  hasPendingRequest(methods: readonly Method[]): boolean {
    return [...this.#pendingRequests.values()].some(({ method }) => methods.includes(method));
  }

  /** Resolves once no request to `method` is in flight. */
  async waitForRequests(method: Method): Promise<void> {
    while (this.hasPendingRequest([method]))
      await new Promise<void>((resolve) => this.#settleListeners.push(resolve));
  }

  /** Calls `method`, and rejects with an `RpcFailure`. Aborting `signal` also cancels the request in the server. */
  call<M extends Method>(
    method: M,
    params: MethodParams[M],
    signal?: AbortSignal,
  ): Promise<MethodResults[M]> {
    if (this.connection.getState().status === "ready") return this.#request(method, params, signal);
    return Promise.reject(new RpcFailure("DISCONNECTED", "The server is not connected."));
  }

  /** Yields every page of a cursor-paginated method. */
  async *iterPages<M extends PagedMethod>(method: M, params: MethodParams[M], signal?: AbortSignal) {
    for (let pageParams = params; ;) {
      const page = await this.call(method, pageParams, signal);
      yield page;
      if (!page.nextCursor) return;
      pageParams = { ...params, cursor: page.nextCursor };
    }
  }

  /** Subscribes to the notification `name`, and returns the unsubscribe function. */
  on<N extends keyof Notifications>(name: N, listener: (params: Notifications[N]) => void): () => void {
    const listeners = this.#listeners.get(name) ?? new Set();
    this.#listeners.set(name, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  onReconnect(listener: () => void): () => void {
    return this.connection.subscribe((state, previousState) => {
      if (state.epoch !== previousState.epoch && previousState.epoch > 0) listener();
    });
  }

  async #connect(): Promise<void> {
    let readyAt = Infinity;
    let isClosed = false;
    const handleClose = (reason: string) => {
      if (isClosed) return;
      isClosed = true;
      if (Date.now() - readyAt > STABLE_AFTER_MS) this.#retryCount = 0;
      this.#handleDisconnect(reason);
    };
    try {
      await this.transport?.open({ onLine: (line) => this.#receive(line), onClose: handleClose });
      if (isClosed) return;
      const handshake = await this.#request("initialize", {
        protocolVersion: "1.0",
        clientInfo: CLIENT_INFO,
      });
      if (isClosed) return;
      this.#capabilities = handshake.capabilities;
      readyAt = Date.now();
      this.connection.setState(({ epoch }) => ({ status: "ready", reason: "", epoch: epoch + 1 }));
    } catch (error) {
      handleClose(getErrorMessage(error));
    }
  }

  #handleDisconnect(reason: string): void {
    const delay = RETRY_DELAYS_MS[this.#retryCount++];
    this.connection.setState({ status: delay === undefined ? "failed" : "lost", reason });
    const failure = new RpcFailure("DISCONNECTED", "The server stopped before it answered.");
    for (const request of this.#pendingRequests.values()) request.reject(failure);
    this.#pendingRequests.clear();
    if (delay !== undefined) this.#retryTimer = setTimeout(() => void this.#connect(), delay);
  }

  async #request<M extends Method>(method: M, params: MethodParams[M], signal?: AbortSignal) {
    if (signal?.aborted) throw createCancelledError();
    const id = this.#nextId++;
    const line = JSON.stringify({ jsonrpc: "2.0", id, method, params });
    // The server's error for an oversized message has no id, so this promise would never settle.
    this.#checkRequestSize(line);
    const cancelRequest = () => {
      this.transport?.send(JSON.stringify({ jsonrpc: "2.0", method: "$/cancelRequest", params: { id } }));
      this.#pendingRequests.get(id)?.reject(createCancelledError());
    };
    signal?.addEventListener("abort", cancelRequest);
    try {
      return (await new Promise((resolve, reject) => {
        this.#pendingRequests.set(id, { method, resolve, reject });
        this.transport?.send(line);
      })) as MethodResults[M];
    } finally {
      this.#pendingRequests.delete(id);
      for (const listener of this.#settleListeners.splice(0)) listener();
      signal?.removeEventListener("abort", cancelRequest);
    }
  }

  #checkRequestSize(line: string): void {
    const limit = this.#capabilities?.maxMessageBytes ?? Infinity;
    // A UTF-16 code unit is at most three UTF-8 bytes, so a short line need not be encoded.
    if (line.length * 3 < limit) return;
    const byteCount = new TextEncoder().encode(line).length;
    if (byteCount >= limit)
      throw new RpcFailure(
        "INVALID_REQUEST",
        `That is too much to send at once: ${byteCount} bytes, and it must be under ${limit}.`,
      );
  }

  #receive(line: string): void {
    const { id, method, params, result, error } = parseMessage(line);
    if (method) {
      for (const listener of [...(this.#listeners.get(method) ?? [])]) listener(params as never);
    } else if (id !== undefined) {
      const request = this.#pendingRequests.get(id);
      if (error)
        request?.reject(
          this.translateError(new RpcFailure(error.data.code, error.message, error.data.details)),
        );
      else request?.resolve(result);
    }
  }
}

/** Parses a JSON-RPC line, ignoring other text: over ssh, a login script may write to stdout. */
function parseMessage(line: string): Message {
  try {
    return (JSON.parse(line) as Message | null) ?? {};
  } catch {
    return {};
  }
}
