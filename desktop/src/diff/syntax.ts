import { useEffect, useReducer } from "react";
import type { DiffLine } from "@/generated/protocol";
import type { Token } from "./segments";

/** A line's tokens as JSON. Arrays would make a long diff slow to transfer and to garbage-collect. */
type SerializedTokens = string;

let worker: Worker | undefined;
let nextId = 0;
const pendingRequests = new Map<number, (tokens: SerializedTokens[]) => void>();

/** Tokenizes `lines` in a web worker, so that a long hunk does not block scrolling. */
export function tokenizeLines(path: string, lines: string[]): Promise<SerializedTokens[]> {
  if (!worker) {
    worker = new Worker(new URL("./syntax.worker.ts", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }: MessageEvent<{ id: number; tokens: SerializedTokens[] }>) => {
      pendingRequests.get(data.id)?.(data.tokens);
      pendingRequests.delete(data.id);
    };
  }
  const id = nextId++;
  worker.postMessage({ id, path, lines });
  return new Promise((resolve) => pendingRequests.set(id, resolve));
}

/** Loads the tokens of both versions of a file, by line. Resolves with undefined if the file is unavailable. */
export type FileTokenLoader = () => Promise<
  { before: SerializedTokens[]; after: SerializedTokens[] } | undefined
>;

const tokensByLine = new WeakMap<DiffLine, SerializedTokens>();
const highlightJobs = new WeakMap<readonly DiffLine[], Promise<unknown>>();

/** Caches the tokens of `lines`. Prefers whole-file tokens, because a hunk may start inside a string or comment. */
async function highlightHunk(
  path: string,
  lines: readonly DiffLine[],
  loadFileTokens?: FileTokenLoader,
): Promise<void> {
  const fileTokens = await loadFileTokens?.();
  for (const changedKind of ["deletion", "addition"]) {
    const sideLines = lines.filter(({ kind }) => kind === changedKind || kind === "context");
    const texts = sideLines.map(({ text }) => text);
    const tokens = fileTokens
      ? sideLines.map(({ oldLine, newLine }) =>
          newLine ? fileTokens.after[newLine - 1] : fileTokens.before[(oldLine ?? 0) - 1],
        )
      : await tokenizeLines(path, texts);
    sideLines.forEach((line, index) => tokensByLine.set(line, tokens[index] ?? "[]"));
  }
}

/** Returns the tokens of `line`, or undefined until its hunk is highlighted, which starts on first render. */
export function useTokens(
  path: string,
  line: DiffLine,
  lines: readonly DiffLine[],
  loadFileTokens?: FileTokenLoader,
) {
  const [, rerender] = useReducer((count: number) => count + 1, 0);
  const tokens = tokensByLine.get(line);
  useEffect(() => {
    if (tokens) return;
    if (!highlightJobs.has(lines)) highlightJobs.set(lines, highlightHunk(path, lines, loadFileTokens));
    void highlightJobs.get(lines)?.then(rerender);
  }, [path, lines, loadFileTokens, tokens]);
  return tokens ? (JSON.parse(tokens) as Token[]) : undefined;
}
