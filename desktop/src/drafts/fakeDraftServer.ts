import { vi } from "vitest";
import type { DraftWriteParams } from "@/generated/protocol";

/** Answers the draft methods from memory, for tests, and connects. Other requests stay pending. */
export async function connectFakeDraftServer() {
  const { rpc, RpcFailure } = await import("@/rpc");
  const rows = new Map<string, DraftWriteParams & { revision: string }>();
  const getRowKey = (scope: string, key: string) => `${scope} ${key}`;

  async function handleRequest(method: string, params: DraftWriteParams): Promise<unknown> {
    if (rpc.connection.getState().status !== "ready") throw new RpcFailure("DISCONNECTED", "Disconnected.");
    const rowKey = getRowKey(params.scope, params.key);
    const row = rows.get(rowKey);
    if (method === "draft/list")
      return { drafts: [...rows.values()].filter(({ scope }) => scope === params.scope) };
    if (method === "draft/read") return row ?? { revision: null };
    if (method !== "draft/write") return new Promise(() => {});
    if (row && row.revision !== params.expectedRevision && row.writerId !== params.writerId)
      throw new RpcFailure("CONFLICT", "Conflict.");
    if (params.content === null) rows.delete(rowKey);
    else rows.set(rowKey, { ...params, revision: crypto.randomUUID() });
    return { revision: rows.get(rowKey)?.revision ?? null };
  }

  vi.spyOn(rpc, "call").mockImplementation(handleRequest as typeof rpc.call);
  rpc.connection.setState({ status: "ready", epoch: 1 });
  return {
    connection: rpc.connection,
    getContent: (scope: string, key: string) => rows.get(getRowKey(scope, key))?.content,
    /** Stores `value` as another server process would, with no notification. */
    writeValue(scope: string, key: string, value: unknown) {
      const [content, revision] = [JSON.stringify(value), crypto.randomUUID()];
      rows.set(getRowKey(scope, key), {
        scope,
        key,
        content,
        revision,
        writerId: "other",
        expectedRevision: null,
      });
    },
  };
}
