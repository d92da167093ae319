import type { Document } from "./document";
import { diffLines, toEditorText } from "./lines";

export interface OpenTarget {
  path: string;
  /** A line of the file on disk, as other tools count it, unless `isEditorLine`. */
  line?: number;
  isEditorLine?: boolean;
  column?: number;
  /** Selects this many characters. */
  length?: number;
  /** Text to select: `text.slice(start, end)`, where `text` is an excerpt of `line`. */
  excerpt?: { text: string; start: number; end: number };
  /** False leaves the focus where it is. */
  focus?: boolean;
}

/** Converts `target` from a position in the file on disk to the position of the same text in the editor. */
export function toEditorTarget(target: OpenTarget, { disk, draft }: Document): OpenTarget {
  const { line, excerpt, isEditorLine } = target;
  if (!line || isEditorLine || !("text" in disk)) return target;
  // Other tools end a line only at LF; the editor also does at a lone CR.
  const [content, firstLine] =
    disk.kind === "whole" ? [disk.version.content, 1] : [disk.text, disk.firstLine];
  const diskLines = content.split("\n", Math.max(line - firstLine + 1, 0));
  const lineText = diskLines.pop() ?? "";
  const match = excerpt && findExcerpt(lineText, excerpt);
  const linesBefore = toEditorText([...diskLines, lineText.slice(0, match?.offset ?? 0)].join("\n")).split(
    "\n",
  );
  const position = match && { column: linesBefore.at(-1)!.length + 1, length: match.text.length };
  if (!draft) return { ...target, line: firstLine + linesBefore.length - 1, ...position };

  const draftLines = draft.text.split("\n");
  const index = linesBefore.length - 1;
  const edit = diffLines(disk.text.split("\n"), draftLines).findLast(({ oldStart }) => oldStart <= index);
  if (!edit || index >= edit.oldEnd)
    return { ...target, line: index + 1 + (edit ? edit.newEnd - edit.oldEnd : 0), ...position };
  // The line itself was edited: use the nearest of the lines that replaced it, preferring one with the match.
  const nearestIndex = Math.max(
    Math.min(edit.newStart + index - edit.oldStart, edit.newEnd - 1),
    edit.newStart,
  );
  const candidates = [
    nearestIndex,
    ...draftLines.slice(edit.newStart, edit.newEnd).map((_, offset) => edit.newStart + offset),
  ];
  for (const candidate of candidates) {
    const found = excerpt && findExcerpt(draftLines[candidate] ?? "", excerpt);
    if (found) return { ...target, line: candidate + 1, column: found.offset + 1, length: found.text.length };
  }
  return { ...target, line: nearestIndex + 1 };
}

/** Finds the selected part of `excerpt` in `line`, alone if the text around it was edited or decoded differently. */
function findExcerpt(line: string, { text, start, end }: NonNullable<OpenTarget["excerpt"]>) {
  const selectedText = text.slice(start, end);
  const excerptOffset = line.indexOf(text);
  const offset = excerptOffset < 0 ? line.indexOf(selectedText) : excerptOffset + start;
  return offset < 0 ? undefined : { offset, text: selectedText };
}
