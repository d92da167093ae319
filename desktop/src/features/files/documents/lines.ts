import { diffArrays } from "diff";

// The editor uses LF only and has no BOM. These functions preserve a file's line endings and BOM across edits.
const LINE_ENDING = /\r\n|\r|\n/g;
const BOM = /^\uFEFF*/;
const MIN_DIFF_TIMEOUT_MS = 250;
/** A diff with few edits takes time in proportion to the line count. */
const DIFF_LINES_PER_MS = 100;

/** Replaces lines [oldStart, oldEnd) of the old text with lines [newStart, newEnd) of the new text. */
export interface LineEdit {
  oldStart: number;
  oldEnd: number;
  newStart: number;
  newEnd: number;
}

/** Computes line edits with a Myers diff. On timeout, returns one edit that covers every difference. */
export function diffLines(oldLines: string[], newLines: string[]): LineEdit[] {
  const timeout = MIN_DIFF_TIMEOUT_MS + oldLines.length / DIFF_LINES_PER_MS;
  const parts = diffArrays(oldLines, newLines, { timeout });
  if (!parts) return [trimCommonAffixes(oldLines, newLines)];
  const edits: LineEdit[] = [];
  let [oldEnd, newEnd] = [0, 0];
  for (const { added, removed, count } of parts) {
    const [oldStart, newStart] = [oldEnd, newEnd];
    if (!added) oldEnd += count;
    if (!removed) newEnd += count;
    if (!added && !removed) continue;
    const last = edits.at(-1);
    if (last?.oldEnd === oldStart && last.newEnd === newStart) Object.assign(last, { oldEnd, newEnd });
    else edits.push({ oldStart, oldEnd, newStart, newEnd });
  }
  return edits;
}

/** Returns the single edit between the common prefix and the common suffix. */
function trimCommonAffixes(oldLines: string[], newLines: string[]): LineEdit {
  let [oldStart, oldEnd, newEnd] = [0, oldLines.length, newLines.length];
  while (oldStart < Math.min(oldEnd, newEnd) && oldLines[oldStart] === newLines[oldStart]) oldStart++;
  while (oldStart < Math.min(oldEnd, newEnd) && oldLines[oldEnd - 1] === newLines[newEnd - 1])
    [oldEnd, newEnd] = [oldEnd - 1, newEnd - 1];
  return { oldStart, oldEnd, newStart: oldStart, newEnd };
}

/** Three-way merges `versions` of `base` by line. Returns undefined if edits overlap or are adjacent. */
export function mergeVersions(base: string, ...versions: [string, string]): string | undefined {
  const oldLines = base.split("\n");
  const edits = versions
    .map((version) => version.split("\n"))
    .flatMap((lines) => diffLines(oldLines, lines).map((edit) => ({ ...edit, lines })))
    .sort((a, b) => a.oldStart - b.oldStart);
  if (edits.some(({ oldStart }, index) => oldStart <= (edits[index - 1]?.oldEnd ?? -1))) return undefined;
  const edited = edits.flatMap(({ oldStart, newStart, newEnd, lines }, index) =>
    oldLines.slice(edits[index - 1]?.oldEnd, oldStart).concat(lines.slice(newStart, newEnd)),
  );
  return edited.concat(oldLines.slice(edits.at(-1)?.oldEnd)).join("\n");
}

/** Returns one text with the lines of both, in which each difference is between conflict markers. */
export function markDifferences(ours: string, theirs: string): string {
  const [ourLines, theirLines] = [ours.split("\n"), theirs.split("\n")];
  const edits = diffLines(ourLines, theirLines);
  const marked = edits.flatMap(({ oldStart, oldEnd, newStart, newEnd }, index) => [
    ourLines.slice(edits[index - 1]?.oldEnd, oldStart),
    "<<<<<<< this window",
    ourLines.slice(oldStart, oldEnd),
    "=======",
    theirLines.slice(newStart, newEnd),
    ">>>>>>> another window",
  ]);
  return [...marked, ourLines.slice(edits.at(-1)?.oldEnd)].flat().join("\n");
}

export function toEditorText(content: string): string {
  return content.replace(BOM, "").replace(LINE_ENDING, "\n");
}

/** Restores the BOM and line endings of `original` in `text`. An added line gets the most frequent ending. */
export function toFileContent(text: string, original: string): string {
  const bom = BOM.exec(original)?.[0] ?? "";
  const endings = original.match(LINE_ENDING) ?? [];
  const [dominantEnding = "\n", ...others] = rankLineEndings(original);
  if (!others.length) return bom + text.replaceAll("\n", dominantEnding);

  const lines = text.split("\n");
  const changes = diffLines(toEditorText(original).split("\n"), lines);
  let [lineDelta, changeIndex, previousEnding] = [0, 0, ""];
  const joined = lines.map((line, index) => {
    if (index === lines.length - 1) return line;
    let change = changes[changeIndex];
    for (; change && change.newEnd <= index; change = changes[++changeIndex])
      lineDelta = change.oldEnd - change.newEnd;
    // An edited line keeps the ending of the line that it replaces.
    const isAdded = change && index >= change.newStart && index + lineDelta >= change.oldEnd;
    const ending = (isAdded ? undefined : endings[index + lineDelta]) ?? dominantEnding;
    // A CR followed by an empty line that ends in LF would be read back as a single CRLF.
    previousEnding = previousEnding === "\r" && !line && ending === "\n" ? "\r\n" : ending;
    return line + previousEnding;
  });
  return bom + joined.join("");
}

export function describeLineEndings(content: string): string {
  const [dominantEnding, ...others] = rankLineEndings(content);
  if (others.length) return "Mixed line ends";
  return dominantEnding === "\r\n" ? "CRLF" : dominantEnding === "\r" ? "CR" : "LF";
}

function rankLineEndings(content: string): string[] {
  const counts = new Map<string, number>();
  for (const ending of content.match(LINE_ENDING) ?? []) counts.set(ending, (counts.get(ending) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]).map(([ending]) => ending);
}
