import { expect, test } from "vitest";
import type { Document } from "./document";
import { toEditorText } from "./lines";
import { toEditorTarget } from "./position";

function locateHit(content: string, line: number, excerptText: string, draftText?: string) {
  const version = { content, sha256: "abc", encoding: "utf-8" };
  const document = {
    disk: { kind: "whole", text: toEditorText(content), version },
    draft: draftText && { text: draftText, base: version },
  } as Document;
  const start = excerptText.lastIndexOf("hit");
  const excerpt = { text: excerptText, start, end: start + 3 };
  const target = toEditorTarget({ path: "a", line, excerpt }, document);
  return [target.line, target.column, target.length];
}

test("a hit far along a line is found by its excerpt", () => {
  expect(locateHit(`a\r\nwhite${"😀".repeat(500)} hit\r\n`, 2, "😀 hit")).toEqual([2, 1007, 3]);
});

test("a BOM and lone CRs do not shift a hit", () => {
  expect(locateHit("\uFEFFa hit", 1, "a hit")).toEqual([1, 3, 3]);
  expect(locateHit("a\rb\nc\rd hit\n", 2, "c\rd hit")).toEqual([4, 3, 3]);
});

test("a hit in another encoding is found without its context", () => {
  expect(locateHit("éé hit", 1, "\uFFFD hit")).toEqual([1, 4, 3]);
});

test.each([
  ["lines added above", "x\ny\na\nb hit\nc\n", [4, 3, 3]],
  ["a line removed above", "b hit\nc\n", [1, 3, 3]],
  ["lines added below", "a\nb hit\nx\nc\n", [2, 3, 3]],
  ["its line edited", "a\nx\nlonger hit\nc\n", [3, 8, 3]],
  ["its line removed", "a\nc\n", [2, undefined, undefined]],
])("a hit follows unsaved text with %s", (_, draftText, expected) => {
  expect(locateHit("a\nb hit\nc\n", 2, "b hit", draftText)).toEqual(expected);
});
