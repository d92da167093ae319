import { expect, test } from "vitest";
import { splitAtAliases } from "./excerpt";

test.each([
  ["Has Rate-Limits built in", ["rate limit"], ["Rate-Limits"]],
  ["def rateLimit():", ["rate limit"], ["rateLimit"]],
  ["支持中文分词和搜索", ["中文分词"], ["中文分词"]],
  ["Auto export to PDF", ["to PDF"], ["to PDF"]],
  ["a (b) .* c", ["(.*", "["], []],
])("in %j, the aliases %j mark %j", (excerpt, aliases, expected) => {
  const segments = splitAtAliases(excerpt, aliases);
  expect(segments.join("")).toBe(excerpt);
  expect(segments.filter((_, index) => index % 2)).toEqual(expected);
});
