import type { DiffLine } from "@/generated/protocol";

export interface LinePair {
  left?: DiffLine;
  right?: DiffLine;
}

const MAX_COMPARISONS = 400;
const MIN_SIMILARITY = 0.4;

/** Computes the Sørensen–Dice coefficient of two sets of words, from 0 to 1. */
function computeSimilarity(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  let sharedCount = 0;
  for (const word of a) if (b.has(word)) sharedCount++;
  return sharedCount && (2 * sharedCount) / (a.size + b.size);
}

/**
 * Aligns deleted and added lines by greedy divide and conquer: pairs the most similar two, then recurses on the
 * lines before and after them. Without a similar pair, or above MAX_COMPARISONS, it pairs by index.
 */
function alignLines(left: DiffLine[], right: DiffLine[]): LinePair[] {
  let best = { score: MIN_SIMILARITY, l: -1, r: -1 };
  const comparisons = left.length * right.length;
  if (comparisons > 1 && comparisons <= MAX_COMPARISONS) {
    const getWords = ({ kind, text }: DiffLine) =>
      new Set(kind === "meta" ? [] : text.slice(0, 300).match(/[\p{L}\p{N}_]+/gu));
    const rightWords = right.map(getWords);
    left.map(getWords).forEach((words, l) =>
      rightWords.forEach((otherWords, r) => {
        const score = computeSimilarity(words, otherWords);
        if (score > best.score) best = { score, l, r };
      }),
    );
  }
  const { l, r } = best;
  if (l < 0)
    return Array.from({ length: Math.max(left.length, right.length) }, (_, index) => ({
      left: left[index],
      right: right[index],
    }));
  return [
    ...alignLines(left.slice(0, l), right.slice(0, r)),
    { left: left[l], right: right[r] },
    ...alignLines(left.slice(l + 1), right.slice(r + 1)),
  ];
}

/** Pairs each run of deletions with the additions that follow it. A meta line stays on the side of its line. */
export function pairLines(lines: readonly DiffLine[]): LinePair[] {
  const pairs: LinePair[] = [];
  let left: DiffLine[] = [];
  let right: DiffLine[] = [];
  const flushRun = () => {
    if (!left.length && !right.length) return;
    for (const pair of alignLines(left, right)) pairs.push(pair);
    left = [];
    right = [];
  };
  for (const line of lines) {
    if (line.kind === "addition" || (line.kind === "meta" && right.length)) {
      right.push(line);
    } else if (line.kind === "deletion" || (line.kind === "meta" && left.length)) {
      if (right.length) flushRun();
      left.push(line);
    } else {
      flushRun();
      pairs.push({ left: line, right: line });
    }
  }
  flushRun();
  return pairs;
}

const pairedMovedLines = new WeakMap<DiffLine, DiffLine>();

/** Records that the additions `added` replace the deletions `replaced`, which are at the other end of a move. */
export function pairMovedLines(replaced: DiffLine[], added: DiffLine[]): void {
  for (const { left, right } of alignLines(replaced, added))
    if (left && right) pairedMovedLines.set(left, right).set(right, left);
}

const pairedLinesByHunk = new WeakMap<readonly DiffLine[], Map<DiffLine, DiffLine>>();

/** Returns the line of the hunk `lines` that `line` replaces or is replaced by. */
export function findPairedLine(line: DiffLine, lines: readonly DiffLine[]): DiffLine | undefined {
  let pairedLines = pairedLinesByHunk.get(lines);
  if (!pairedLines) {
    pairedLinesByHunk.set(lines, (pairedLines = new Map()));
    for (const { left, right } of pairLines(lines)) {
      if (left?.kind === "deletion" && right?.kind === "addition")
        pairedLines.set(left, right).set(right, left);
    }
  }
  return pairedMovedLines.get(line) ?? pairedLines.get(line);
}
