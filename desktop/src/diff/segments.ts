import type { Span } from "./wordDiff";

/** A run of characters with one syntax scope. An empty scope is plain text. */
export type Token = [length: number, scope: string];

export interface Segment {
  text: string;
  scope: string;
  changed: boolean;
}

/** Splits `text` at every boundary of `tokens` and `changedSpans`, merging the two sorted lists in one pass. */
export function splitIntoSegments(
  text: string,
  tokens: readonly Token[] = [],
  changedSpans: readonly Span[] = [],
): Segment[] {
  const segments: Segment[] = [];
  let offset = 0;
  let spanIndex = 0;
  for (const [length, scope] of [...tokens, [Infinity, ""] satisfies Token]) {
    const tokenEnd = Math.min(offset + length, text.length);
    while (offset < tokenEnd) {
      const [start, end] = changedSpans[spanIndex] ?? [Infinity, Infinity];
      const changed = offset >= start;
      const segmentEnd = Math.min(tokenEnd, changed ? end : start);
      segments.push({ text: text.slice(offset, segmentEnd), scope, changed });
      offset = segmentEnd;
      if (offset >= end) spanIndex++;
    }
  }
  return segments;
}
