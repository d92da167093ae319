interface Props {
  text: string;
  /** Sorted [start, end) offsets of the matches, in code points. */
  ranges: number[][];
  /** Renders only the range [from, to). */
  from?: number;
  to?: number;
}

export function HighlightedText({ text, ranges, from = 0, to }: Props) {
  const characters = [...text].slice(0, to);
  const sliceText = (start: number, end?: number) => characters.slice(Math.max(start, from), end).join("");
  let previousEnd = 0;
  const parts = ranges.flatMap(([start = 0, end = 0]) => {
    const [before, match] = [sliceText(previousEnd, start), sliceText(start, end)];
    previousEnd = end;
    return [before, match && <mark key={start}>{match}</mark>];
  });
  return [...parts, sliceText(previousEnd)];
}
