import { diffArrays } from "diff";

/** Start and end offsets in a line's text. */
export type Span = [start: number, end: number];

const MAX_LINE_LENGTH = 1000;
const MAX_EDIT_DISTANCE = 60;
const MIN_COMMON_RATIO = 0.3;
const WORD = /[\p{L}\p{N}_]+|\s+|./gsu;

/**
 * Finds the changed spans of two lines with a word-level Myers diff. Returns undefined if the lines are too long
 * or too dissimilar for the result to be useful.
 */
export function diffWords(before: string, after: string): { before: Span[]; after: Span[] } | undefined {
  if (before.length > MAX_LINE_LENGTH || after.length > MAX_LINE_LENGTH) return undefined;
  const parts = diffArrays(before.match(WORD) ?? [], after.match(WORD) ?? [], {
    maxEditLength: MAX_EDIT_DISTANCE,
  });
  if (!parts) return undefined;
  const spans = { before: [] as Span[], after: [] as Span[] };
  const offsets = { before: 0, after: 0 };
  let commonLength = 0;
  for (const part of parts) {
    const text = part.value.join("");
    if (part.added || part.removed) {
      const side = part.added ? "after" : "before";
      appendSpan(spans[side], part.added ? after : before, offsets[side], (offsets[side] += text.length));
    } else {
      offsets.before += text.length;
      offsets.after += text.length;
      commonLength += text.trim().length;
    }
  }
  return commonLength >= MIN_COMMON_RATIO * Math.min(before.trim().length, after.trim().length)
    ? spans
    : undefined;
}

/** Appends a span, merging it with the previous one if only whitespace separates them. */
function appendSpan(spans: Span[], line: string, start: number, end: number): void {
  const last = spans.at(-1);
  if (last && !line.slice(last[1], start).trim()) last[1] = end;
  else spans.push([start, end]);
}
