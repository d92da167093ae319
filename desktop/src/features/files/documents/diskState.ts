import type { FileContent, FileWriteParams } from "@/generated/protocol";
import { getErrorMessage, hasErrorCode, rpc } from "@/rpc";
import { downloadText, uploadText } from "@/rpc/transfers";
import type { DiskState, Document } from "./document";
import { toEditorText } from "./lines";

const PARTIAL_READ_BYTES = 2 * 1024 * 1024;

function toDiskState(
  { sha256, encoding, byteSize }: FileContent,
  content: string,
): DiskState & { kind: "whole" } {
  return { kind: "whole", text: toEditorText(content), byteSize, version: { content, sha256, encoding } };
}

/** Writes `content` atomically, and resolves with the file's new state and the undo id. */
export async function writeFile(content: string, params: Omit<FileWriteParams, "content">) {
  const { file, undoId } = await uploadText(content, (text) =>
    rpc.call("file/write", { ...params, ...text }),
  );
  return { disk: toDiskState(file, content), undoId };
}

/** Creates a file like `writeFile`, and rejects if its path is taken. */
export function createFile(content: string, params: Omit<FileWriteParams, "content" | "expectedSha256">) {
  return writeFile(content, { ...params, expectedSha256: null }).catch((error: unknown) => {
    throw hasErrorCode(error, "FILE_CHANGED")
      ? new Error(`${params.path} exists already. Choose another name.`)
      : error;
  });
}

/**
 * Reads the state of `document` on disk. If its encoding cannot decode it, the encoding that the file's bytes
 * determine is used. Returns undefined while disconnected, since the state is then unknown.
 */
export async function readDiskState(
  threadId: string,
  document: Document,
): Promise<Pick<Document, "disk" | "encoding"> | undefined> {
  const { path, encoding, draft } = document;
  try {
    return { disk: await readFile(threadId, document), encoding };
  } catch (error) {
    if (hasErrorCode(error, "DISCONNECTED")) return undefined;
    if (hasErrorCode(error, "FILE_NOT_FOUND")) return { disk: { kind: "missing" }, encoding };
    const isBinary = hasErrorCode(error, "BINARY_FILE");
    if (isBinary && !draft) {
      const result = await rpc.call("file/encoding", { threadId, path }).catch(() => undefined);
      if (result?.encoding && result.encoding !== encoding)
        return readDiskState(threadId, { ...document, encoding: result.encoding });
    }
    return { disk: { kind: isBinary ? "binary" : "failed", message: getErrorMessage(error) }, encoding };
  }
}

/** Returns the previous path of a missing `document` that now has its content, as after an undone move. */
export async function findPreviousPath(threadId: string, document: Document): Promise<string | undefined> {
  const { disk, draft, previousPaths = [] } = document;
  const getSha256 = (state: DiskState) => (state.kind === "whole" ? state.version.sha256 : undefined);
  const expectedSha256 = getSha256(disk) ?? draft?.base.sha256;
  for (const path of previousPaths) {
    const found = (await readDiskState(threadId, { ...document, path }))?.disk;
    if (found && found.kind !== "missing" && getSha256(found) === expectedSha256) return path;
  }
  return undefined;
}

async function readFile(threadId: string, document: Document): Promise<DiskState> {
  const { path, encoding, disk } = document;
  const known = disk.kind === "whole" && disk.version.encoding === encoding ? disk : undefined;
  try {
    const knownSha256 = known?.version.sha256;
    const { file, download } = await rpc.call("file/readAll", { threadId, path, encoding, knownSha256 });
    return file ? toDiskState(file, await downloadText(download, file.content)) : disk;
  } catch (error) {
    if (!hasErrorCode(error, "FILE_TOO_LARGE")) throw error;
    return readFilePart(threadId, document);
  }
}

async function readFilePart(threadId: string, { path, encoding, firstLine }: Document): Promise<DiskState> {
  const readAt = async (offset: number) =>
    (await rpc.call("file/read", { threadId, path, encoding, offset })).file;
  const start = await rpc.call("file/locate", { threadId, path, encoding, line: firstLine });
  let file = await readAt(start.offset);
  let content = file.content;
  while (file.nextOffset !== null && file.nextOffset - start.offset < PARTIAL_READ_BYTES) {
    file = await readAt(file.nextOffset);
    content += file.content;
  }
  const more = file.truncated;
  if (more && content.includes("\n"))
    content = content.slice(0, content.lastIndexOf("\n")).replace(/\r$/, "");
  const lastLine = start.line + content.split("\n").length - 1;
  return {
    kind: "part",
    text: toEditorText(content),
    byteSize: file.byteSize,
    firstLine: start.line,
    lastLine,
    hasMore: more,
  };
}
