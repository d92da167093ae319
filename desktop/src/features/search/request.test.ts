import { expect, test } from "vitest";
import { EMPTY_FORM, toSearchForm, toSearchRequest } from "./request";

const form = { ...EMPTY_FORM, query: "retries", repositories: " a/b,c/d\n e/f，g/h ", projectIds: ["p"] };

test("only the chosen scope is sent", () => {
  expect(toSearchRequest(form)).toMatchObject({ repositories: [], projectIds: [] });
  expect(toSearchRequest({ ...form, scope: "local" })).toMatchObject({ repositories: [], projectIds: ["p"] });
  expect(toSearchRequest({ ...form, scope: "repositories" })).toMatchObject({
    repositories: ["a/b", "c/d", "e/f", "g/h"],
    projectIds: [],
  });
});

test("a scope that names nothing never becomes a search of GitHub", () => {
  expect(toSearchRequest({ ...form, scope: "local", projectIds: [] })).toBeUndefined();
  expect(toSearchRequest({ ...form, scope: "repositories", repositories: " , " })).toBeUndefined();
});

test.each(["github", "repositories", "local"] as const)(
  "a stored %s request round-trips through the form",
  (scope) => {
    const request = toSearchRequest({ ...form, scope });
    expect(request && toSearchForm(request).scope).toBe(scope);
    expect(request && toSearchRequest(toSearchForm(request))).toEqual(request);
  },
);
