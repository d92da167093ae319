import { rpc } from "@/rpc";
import { downloadText, uploadText } from "@/rpc/transfers";

/** A change to a draft. An undefined `value` deletes it. */
export interface DraftWrite {
  scope: string;
  key: string;
  value?: unknown;
  expectedRevision: string | null;
  writerId: string;
}

/** Stores a draft in the server, and resolves with its revision. Rejects with CONFLICT if it has unseen text. */
export async function writeDraft({ value, ...params }: DraftWrite): Promise<string | null> {
  const request =
    value === undefined
      ? rpc.call("draft/write", { ...params, content: null })
      : uploadText(JSON.stringify(value), (text) => rpc.call("draft/write", { ...params, ...text }));
  return (await request).revision;
}

export async function readDraft<T>(scope: string, key: string) {
  const { revision, content, download } = await rpc.call("draft/read", { scope, key });
  return { revision, value: revision ? (JSON.parse(await downloadText(download, content)) as T) : undefined };
}
