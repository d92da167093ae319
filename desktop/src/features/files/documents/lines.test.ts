import { expect, test } from "vitest";
import { describeLineEndings, mergeVersions, toEditorText, toFileContent } from "./lines";

test.each([
  ["a\r\nb\r\n", "a\nx\nb\n", "a\r\nx\r\nb\r\n"],
  ["\uFEFFa\nb", "x\na\nb", "\uFEFFx\na\nb"],
  ["", "a\n", "a\n"],
  ["a\r\nb\nc\r\nd\re", "a\nB\nc\nd\ne", "a\r\nB\nc\r\nd\re"],
  ["a\r\nb\nc\r\n", "new\na\nb\nnew\nc\nnew\n", "new\r\na\r\nb\nnew\r\nc\r\nnew\r\n"],
  ["a\r\nb\nc\r\nd\n", "c\nd\n", "c\r\nd\n"],
  ["a\rb\nc\n", "a\n\nc\n", "a\r\r\nc\n"],
])("%j edited to %j is saved as %j", (original, text, expected) => {
  expect(toFileContent(text, original)).toBe(expected);
});

test("every four-character file, and every edit of it, round-trips exactly", () => {
  const extendTexts = (texts: string[]) =>
    texts.flatMap((text) => ["a", "b", "\r", "\n"].map((end) => text + end));
  const texts = extendTexts(extendTexts(extendTexts(extendTexts([""]))));
  for (const original of texts) {
    expect(toFileContent(toEditorText(original), original)).toBe(original);
    const edits = [...new Set(texts.map(toEditorText))];
    expect(edits.map((edit) => toEditorText(toFileContent(edit, original)))).toEqual(edits);
  }
});

test("line ends are named", () => {
  expect(["a", "a\r\n", "a\r\nb\n"].map(describeLineEndings)).toEqual(["LF", "CRLF", "Mixed line ends"]);
});

test.each([
  ["a\nb\nc\n", "A\nb\nc\n", "a\nb\nc\nd\n", "A\nb\nc\nd\n"],
  ["a\nb\nc\nd", "a\nb\nc", "x\na\nB\nc\nd", "x\na\nB\nc"],
  ["a\nb\nc", "a\nmine\nc", "a\ntheirs\nc", undefined],
  ["a\nb\nc", "A\nb\nc", "a\nB\nc", undefined],
  ["a\nb", "a\nmine\nb", "a\ntheirs\nb", undefined],
])("%j edited to %j and to %j combines as %j", (base, mine, theirs, expected) => {
  expect(mergeVersions(base, mine, theirs)).toBe(expected);
});
