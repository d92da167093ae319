// Describes diff lines by their text and context. The server's `review/locate` decides which descriptions match.
import { MAX_ANCHOR_CANDIDATES, MAX_ANCHOR_CONTEXT_LINES, MAX_ANCHOR_LINE_LENGTH } from "@/generated/limits";
import type { Comment, DiffLine, LineAnchor } from "@/generated/protocol";
import { rpc } from "@/rpc";

export type Side = Comment["side"];

/** The known lines of one version of a file: their text by 1-based line number. */
export type TextByNumber = ReadonlyMap<number, string>;

export function getSide({ kind }: DiffLine): Side {
  return kind === "deletion" ? "old" : "new";
}

export function getLineNumber(side: Side, line: DiffLine): number | null {
  return side === "old" ? line.oldLine : line.newLine;
}

export function indexText(lines: readonly DiffLine[], side: Side): TextByNumber {
  const textByNumber = new Map<number, string>();
  for (const line of lines) {
    const number = getLineNumber(side, line);
    if (number !== null) textByNumber.set(number, line.text);
  }
  return textByNumber;
}

/** Truncates `text` by code points, as the server does. */
export function truncateLine(text: string): string {
  if (text.length <= MAX_ANCHOR_LINE_LENGTH) return text;
  return [...text.slice(0, 2 * MAX_ANCHOR_LINE_LENGTH)].slice(0, MAX_ANCHOR_LINE_LENGTH).join("");
}

function describeLine(lines: TextByNumber, line: number): LineAnchor {
  function collectContext(step: 1 | -1): string[] {
    const context: string[] = [];
    for (let next = line + step; lines.has(next) && context.length < MAX_ANCHOR_CONTEXT_LINES; next += step)
      context.push(truncateLine(lines.get(next)!));
    return context;
  }
  return {
    line,
    text: truncateLine(lines.get(line) ?? ""),
    above: collectContext(-1),
    below: collectContext(1),
  };
}

function findLinesWithText(lines: TextByNumber, text: string): number[] {
  const trimmedText = text.trim();
  return [...lines.keys()].filter((number) => truncateLine(lines.get(number)!).trim() === trimmedText);
}

export function createAnchor(lines: TextByNumber, line: number): LineAnchor {
  const anchor = describeLine(lines, line);
  return { ...anchor, unique: findLinesWithText(lines, anchor.text).length === 1 };
}

/** Returns the number that the line of `anchor` has in `lines`, or undefined if it cannot be identified. */
export async function locateAnchor(threadId: string, anchor: LineAnchor, lines: TextByNumber) {
  const candidates = findLinesWithText(lines, anchor.text)
    .sort((a, b) => Math.abs(a - anchor.line) - Math.abs(b - anchor.line))
    .slice(0, MAX_ANCHOR_CANDIDATES)
    .map((line) => describeLine(lines, line));
  if (!candidates.length) return undefined;
  // After a failure the line counts as not found, and the next refresh tries again.
  const result = await rpc.call("review/locate", { threadId, anchor, candidates }).catch(() => undefined);
  return result?.line ?? undefined;
}
