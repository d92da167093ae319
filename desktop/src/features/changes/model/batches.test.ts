import { expect, test } from "vitest";
import { splitIntoBatches } from "./batches";

test("a batch holds at most 5,000 items", () => {
  expect(splitIntoBatches([])).toEqual([]);
  expect(splitIntoBatches(Array(10_001).fill("a")).map(({ length }) => length)).toEqual([5000, 5000, 1]);
});

test("a batch fits a message, counted in bytes", () => {
  const paths = Array.from({ length: 4000 }, (_, index) => `${"文".repeat(200)}${index}`);
  const batches = splitIntoBatches(paths);
  expect(batches).toHaveLength(3);
  expect(batches.flat()).toEqual(paths);
  for (const batch of batches) expect(new Blob([JSON.stringify(batch)]).size).toBeLessThan(1024 * 1024);
});
