import { expect, test } from "vitest";
import { computeHunks } from "@/diff/hunks";
import type { FileDiff } from "@/generated/protocol";
import { type CommentOrDraft, insertCommentBlocks } from "../comments/anchoring";
import { applyHunks, type Block, buildBlocks, type LineRange } from "./blocks";
import { createPosition, findPosition } from "./readingPosition";
import { flattenHunks, selectHunk, selectLine, toLineChoices } from "./selection";

const OLD_LINES = Array.from({ length: 60 }, (_, index) => `line ${index + 1}`);
const NEW_LINES = OLD_LINES.flatMap(
  (line) => ({ "line 10": ["ten", "more"], "line 40": [] })[line] ?? [line],
);

function createFileDiff(after = NEW_LINES, path = "a.txt"): FileDiff {
  const hunks = computeHunks(`${OLD_LINES.join("\n")}\n`, `${after.join("\n")}\n`);
  return { path, hunks, oldMode: "100644", newMode: "100644" } as FileDiff;
}

function buildTestBlocks(ranges: LineRange[] = [], file = createFileDiff()): Block[] {
  return buildBlocks(file, {
    split: false,
    collapsed: false,
    expandedContext: ranges.length ? { oldLines: OLD_LINES, ranges } : undefined,
  });
}

const getHiddenRanges = (blocks: Block[]) =>
  blocks.flatMap((block) => (block.kind === "gap" ? [block.hidden] : []));

test("the lines between hunks are hidden until they are expanded, from either end", () => {
  expect(getHiddenRanges(buildTestBlocks())).toEqual([
    [1, 7],
    [14, 37],
    [44, Infinity],
  ]);
  expect(
    getHiddenRanges(
      buildTestBlocks([
        [14, 20],
        [30, 37],
      ]),
    ),
  ).toEqual([
    [1, 7],
    [20, 30],
    [44, 61],
  ]);
});

test("with all context expanded, both versions have every line with the correct number", () => {
  const blocks = buildTestBlocks([[1, 99]]);
  const lines = blocks.flatMap((block) =>
    block.kind === "lines" ? block.rows.map(({ right }) => right!) : [],
  );
  for (const [side, texts] of [
    ["oldLine", OLD_LINES],
    ["newLine", NEW_LINES],
  ] as const) {
    const numberedLines = lines.filter((line) => line[side]).map((line) => [line[side], line.text]);
    expect(numberedLines).toEqual(texts.map((text, index) => [index + 1, text]));
  }
  expect(new Set(blocks.map(({ key }) => key)).size).toBe(blocks.length);
});

test("the pages of one long insertion have distinct keys", () => {
  const createHunkPage = (newStart: number) => ({
    ...createFileDiff().hunks[0]!,
    oldStart: 5,
    oldLines: 0,
    newStart,
  });
  const blocks = buildTestBlocks([], {
    ...createFileDiff(),
    hunks: [createHunkPage(6), createHunkPage(4006), createHunkPage(8006)],
  });
  expect(new Set(blocks.map(({ key }) => key)).size).toBe(blocks.length);
});

test("the hunks turn the old file into the new one", () => {
  expect(applyHunks(OLD_LINES, createFileDiff().hunks)).toEqual(NEW_LINES);
});

test("the reading position falls back to its file, or else to the next one", () => {
  const block = buildTestBlocks().findLast(({ kind }) => kind === "lines")!;
  const findAnchor = (blocks: Block[]) => blocks[findPosition(createPosition(block, 0, 0), blocks)!.index];
  expect(findAnchor(buildTestBlocks())?.key).toBe(block.key);
  expect(findAnchor(buildTestBlocks([], createFileDiff(["top", ...OLD_LINES])))?.file.path).toBe("a.txt");
  expect(
    findAnchor([
      ...buildTestBlocks([], createFileDiff(NEW_LINES, "A")),
      ...buildTestBlocks([], createFileDiff(NEW_LINES, "b")),
    ])?.file.path,
  ).toBe("b");
});

test("a selection names changed lines by their own side, and never spans two versions of a file", () => {
  const file = createFileDiff();
  const line = (text: string) => flattenHunks(file.hunks).find((candidate) => candidate.text === text)!;
  const range = selectLine(selectLine(undefined, file, line("line 40"), "only"), file, line("ten"), "extend");
  expect(toLineChoices(range!)).toEqual([{ newLine: 10 }, { newLine: 11 }, { oldLine: 40 }]);
  expect(toLineChoices(selectLine(range, file, line("more"), "toggle")!)).toEqual([
    { newLine: 10 },
    { oldLine: 40 },
  ]);
  expect(toLineChoices(selectHunk(file, 0)!)).toEqual([{ oldLine: 10 }, { newLine: 10 }, { newLine: 11 }]);
  expect(selectLine(range, createFileDiff(), line("ten"), "extend")?.lines.size).toBe(1);
});

test("a comment's block follows its row, or the file's notes if its line is not displayed", () => {
  const file = createFileDiff();
  function findPrecedingRow(fields: object, draftLine?: number, dockableId?: string) {
    const comment = { id: "c", side: "new", lineText: "ten", ...fields } as CommentOrDraft;
    const locations = { c: { hunks: file.hunks, line: draftLine } };
    const blocks = insertCommentBlocks(buildTestBlocks([], file), [comment], locations, dockableId);
    const block = blocks[blocks.findIndex(({ kind }) => kind === "comment") - 1];
    return block?.kind === "lines" ? block.rows.at(-1)?.right?.text : block?.kind;
  }
  expect(findPrecedingRow({ line: 10, body: "x" })).toBe("ten");
  expect(findPrecedingRow({ line: 11, body: "x" })).toBe("notes");
  expect(findPrecedingRow({ line: 3 }, 10)).toBe("ten");
  expect(findPrecedingRow({ line: 10 })).toBe("notes");
  expect(findPrecedingRow({ line: 10 }, undefined, "c")).toBeUndefined();
});
