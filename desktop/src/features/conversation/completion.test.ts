import { expect, test } from "vitest";
import { findToken, formatMention } from "./completion";

test.each([
  ["/rev", { kind: "command", query: "rev", start: 0 }],
  ["/review @", { kind: "mention", query: "", start: 8 }],
  ["See (@src/a", { kind: "mention", query: "src/a", start: 5 }],
  ["/review now", undefined],
  ["Open /tmp", undefined],
  ["me@example", undefined],
])("the token at the end of %s", (text, expected) => {
  expect(findToken(`${text} later`, text.length)).toEqual(expected);
});

test("a path with white space is quoted", () => {
  expect(["a.py", "my notes.md"].map(formatMention)).toEqual(["@a.py", '@"my notes.md"']);
});
