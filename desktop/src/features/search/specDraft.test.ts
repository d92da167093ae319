import { expect, test } from "vitest";
import type { SearchSpecInput } from "@/generated/protocol";
import { createRow, renameRow, toSearchSpec, toSpecDraft } from "./specDraft";

const SPEC: SearchSpecInput = {
  mustHave: [
    { feature: "Chinese search", aliases: ["Chinese search"], components: { Chinese: ["CJK"], search: [] } },
    { feature: "large sheets", aliases: ["1,000 rows"], components: {} },
  ],
  exclusions: [{ feature: "Electron" }],
  language: "Rust",
  license: "MIT",
  maintained: true,
  queries: { repository: ["notes"] },
};

test("an untouched draft gives the spec back with its queries", () => {
  expect(toSearchSpec(toSpecDraft(SPEC), SPEC)).toEqual(SPEC);
});

test("an edit drops the queries and leaves the other fields as they were", () => {
  const spec = toSearchSpec({ ...toSpecDraft(SPEC), language: " " }, SPEC);
  expect(spec.queries).toBeUndefined();
  expect(spec).toMatchObject({ language: null, license: "MIT", maintained: true });
  expect(spec.mustHave[1]?.aliases).toEqual(["1,000 rows"]);
  expect(spec.mustHave[0]?.components).toEqual({ Chinese: ["CJK"], search: [] });
});

test("typed wordings and parts are split, and blank rows left out", () => {
  const row = { ...createRow(), feature: " API ", aliases: "a,b， c ,", components: "C++, cpp + bindings" };
  expect(toSearchSpec({ ...toSpecDraft(SPEC), rows: [row, createRow()] }, SPEC).mustHave).toEqual([
    {
      feature: "API",
      aliases: ["a", "b", "c"],
      components: { "C++": ["C++", "cpp"], bindings: ["bindings"] },
    },
  ]);
});

test("a renamed feature no longer matches by its old name or parts", () => {
  const rows = toSpecDraft(SPEC).rows.map((row) => renameRow(row, "sync"));
  expect(toSearchSpec({ ...toSpecDraft(SPEC), rows }, SPEC).mustHave[0]).toEqual({
    feature: "sync",
    aliases: [],
    components: {},
  });
});
