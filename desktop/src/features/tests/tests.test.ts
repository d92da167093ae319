import { expect, test } from "vitest";
import { parseAnsi, stripAnsi } from "./ansi";

test("output keeps its basic colours", () => {
  expect(parseAnsi("a\x1b[1;31mb\x1b[22mc\x1b[38;2;31;1;32md\x1b[me")).toEqual([
    { text: "a" },
    { text: "b", color: "red", bold: true },
    { text: "c", color: "red" },
    { text: "de" },
  ]);
});

test.each([
  ["one\r\ntwo\r\n", "one\ntwo\n"],
  ["a\n10%\r50%\r100%\nb", "a\n100%\nb"],
  ["\x1b[2K\x1b]8;;https://example.com\x07link\x1b]8;;\x1b\\\x00", "link"],
  ["cut short\x1b[3", "cut short"],
])("%j is shown as %j", (output, expected) => expect(stripAnsi(output)).toBe(expected));
