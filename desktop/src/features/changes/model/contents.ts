import { detectLanguage } from "@/diff/languages";
import { type FileTokenLoader, tokenizeLines } from "@/diff/syntax";
import type { FileDiff, FileReadParams } from "@/generated/protocol";
import { queryClient, rpc } from "@/rpc";
import { formatBytes } from "@/ui";
import { applyHunks } from "./blocks";
import type { Side, TextByNumber } from "./lineAnchors";

const MAX_FILE_BYTES = 8 * 1024 * 1024;
const MAX_HIGHLIGHT_BYTES = 256 * 1024;

export interface FileVersionRef {
  threadId: string;
  path: string;
  /** Null for the file on disk. */
  blob: string | null;
}

async function readChunks(
  { threadId, path, blob }: FileVersionRef,
  encoding: string,
  maxBytes: number,
  signal?: AbortSignal,
) {
  const chunks: string[] = [];
  for (let offset: number | null = 0; offset !== null;) {
    const params: FileReadParams = { threadId, path, encoding, offset };
    const { file } = await (blob
      ? rpc.call("git/show", { ...params, blob }, signal)
      : rpc.call("file/read", params, signal));
    if (file.byteSize > maxBytes)
      throw new Error(
        `At ${formatBytes(file.byteSize)}, this file is too large to show. The limit is ${formatBytes(maxBytes)}.`,
      );
    chunks.push(file.content);
    offset = file.nextOffset;
  }
  return chunks;
}

export async function readImage(version: FileVersionRef, type: string, signal: AbortSignal) {
  const bytes = (await readChunks(version, "base64", MAX_FILE_BYTES, signal)).map(atob).join("");
  return { url: `data:${type};base64,${btoa(bytes)}`, size: bytes.length };
}

/** Reads the lines of a blob. Blobs are immutable, so the result is cached. */
export function readLines(
  version: FileVersionRef & { blob: string },
  maxBytes = MAX_FILE_BYTES,
): Promise<string[]> {
  return queryClient.fetchQuery({
    queryKey: ["blob", version.blob, maxBytes],
    staleTime: Infinity,
    gcTime: 60_000,
    async queryFn() {
      const lines = (await readChunks(version, "utf-8", maxBytes)).join("").split(/\r?\n/);
      return lines.at(-1) ? lines : lines.slice(0, -1);
    },
  });
}

/** Reads the whole text of one side of `file`, in the version that its hunks show. */
export async function readSideText(
  threadId: string,
  { path, oldBlob, hunks, sinceViewed }: FileDiff,
  side: Side,
): Promise<TextByNumber> {
  if (sinceViewed) throw new Error("The viewed version of a file cannot be read.");
  const oldLines = oldBlob ? await readLines({ threadId, path, blob: oldBlob }) : [];
  const lines = side === "old" ? oldLines : applyHunks(oldLines, hunks);
  return new Map(lines.map((text, index) => [index + 1, text]));
}

const tokenLoaders = new WeakMap<FileDiff["hunks"], FileTokenLoader>();

export function getFileTokenLoader(threadId: string, { path, hunks, oldBlob, newMode }: FileDiff) {
  if (!oldBlob || !newMode || !detectLanguage(path)) return undefined;
  async function tokenizeVersions(blob: string) {
    const oldLines = await readLines({ threadId, path, blob }, MAX_HIGHLIGHT_BYTES);
    return {
      before: await tokenizeLines(path, oldLines),
      after: await tokenizeLines(path, applyHunks(oldLines, hunks)),
    };
  }
  let tokens: ReturnType<FileTokenLoader> | undefined;
  if (!tokenLoaders.has(hunks))
    tokenLoaders.set(hunks, () => (tokens ??= tokenizeVersions(oldBlob).catch(() => undefined)));
  return tokenLoaders.get(hunks);
}
