import { expect, test } from "vitest";
import { computeHunks } from "./hunks";
import { pairLines } from "./linePairs";
import { splitIntoSegments } from "./segments";
import { tokenizeSource } from "./tokenize";

function formatLinePairs(before: string, after: string) {
  const lines = computeHunks(before, after)?.[0]?.lines ?? [];
  return pairLines(lines).map(({ left, right }) => `${left?.text ?? ""}|${right?.text ?? ""}`);
}

test("a changed line is paired with the most similar line", () => {
  expect(formatLinePairs("keep\nfrom a import b, c\n", "keep\nimport os\nfrom a import b\n")).toEqual([
    "keep|keep",
    "|import os",
    "from a import b, c|from a import b",
  ]);
});

test("dissimilar lines are paired by index, and a meta line stays on its side", () => {
  expect(formatLinePairs("a\nb", "x\ny\n")).toEqual(["a|x", "b|y", "\\ No newline at end of file|"]);
});

test("segments split at every token and span boundary, and lose no text", () => {
  const segments = splitIntoSegments("return cost", [[6, "keyword"]], [[3, 8]]);
  expect(segments.map(({ text, scope, changed }) => [text, scope, changed])).toEqual([
    ["ret", "keyword", false],
    ["urn", "keyword", true],
    [" c", "", true],
    ["ost", "", false],
  ]);
});

test("a multi-line string is highlighted on each line, and the suffix is case-insensitive", async () => {
  expect(await tokenizeSource("A.PY", ['"""a', "if", '"""', "if"])).toEqual([
    [[4, "string"]],
    [[2, "string"]],
    [[3, "string"]],
    [[2, "keyword"]],
  ]);
  expect(await tokenizeSource("notes.unknown", ["if"])).toEqual([]);
});
