import type { DiffHunk, DiffLine, FileDiff, LineChoice } from "@/generated/protocol";

/** Selected lines of one version of a file's diff. They are compared by identity. */
export interface Selection {
  file: FileDiff;
  anchor: DiffLine;
  head: DiffLine;
  lines: ReadonlySet<DiffLine>;
}

export type SelectMode = "only" | "extend" | "toggle";

export function isChanged({ kind }: DiffLine): boolean {
  return kind === "addition" || kind === "deletion";
}

export function flattenHunks(hunks: readonly DiffHunk[]): DiffLine[] {
  return hunks.flatMap((hunk) => hunk.lines).filter(({ kind }) => kind !== "meta");
}

/** Returns the selection that results from applying `mode` to `line`, given the `previous` selection. */
export function selectLine(
  previous: Selection | undefined,
  file: FileDiff,
  line: DiffLine,
  mode: SelectMode,
) {
  const single: Selection = {
    file,
    anchor: line,
    head: line,
    lines: new Set([line]),
  };
  if (previous?.file.hunks !== file.hunks || mode === "only") return single;
  if (mode === "toggle") {
    const lines = new Set(previous.lines);
    if (!lines.delete(line)) lines.add(line);
    return lines.size ? { ...single, lines } : undefined;
  }
  const allLines = flattenHunks(file.hunks);
  const [from, to] = [allLines.indexOf(previous.anchor), allLines.indexOf(line)];
  if (from < 0 || to < 0) return single;
  return {
    ...single,
    anchor: previous.anchor,
    lines: new Set(allLines.slice(Math.min(from, to), Math.max(from, to) + 1)),
  };
}

/** Selects hunk `index` from its first changed line to its last, even if it spans pages. */
export function selectHunk(file: FileDiff, index: number): Selection | undefined {
  const changed = flattenHunks(file.hunks.filter((hunk) => hunk.index === index)).filter(isChanged);
  const [first, last] = [changed[0], changed.at(-1)];
  return first && last && selectLine(selectLine(undefined, file, last, "only"), file, first, "extend");
}

export function toLineChoices(selection: Selection): LineChoice[] {
  return [...selection.lines]
    .filter(isChanged)
    .map(({ oldLine, newLine }) => (newLine === null ? { oldLine } : { newLine }));
}

/** Returns the line to attach a comment to: the last selected addition, or else the selection's head. */
export function getCommentLine({ lines, head }: Selection): DiffLine {
  return [...lines].findLast(({ kind }) => kind === "addition") ?? head;
}
