import { expect, test } from "vitest";
import { diffWords } from "./wordDiff";

function getChangedText(before: string, after: string) {
  const spans = diffWords(before, after);
  return (
    spans && [
      spans.before.map((span) => before.slice(...span)),
      spans.after.map((span) => after.slice(...span)),
    ]
  );
}

test.each([
  ["total = price * 2", "total = cost * 2", [["price"], ["cost"]]],
  ["call(a)", "call(a, b)", [[], [", b"]]],
  ["say one two now please", "say three four now please", [["one two"], ["three four"]]],
  ["  return x", "    return x", [["  "], ["    "]]],
  [
    "größe = '😀' + rest",
    "größen = '😁' + rest",
    [
      ["größe", "😀"],
      ["größen", "😁"],
    ],
  ],
  ["import os", "class Basket(Base):", undefined],
])("%j to %j", (before, after, expected) => {
  expect(getChangedText(before, after)).toEqual(expected);
});
