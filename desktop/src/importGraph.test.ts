import ts from "typescript";
import { expect, test } from "vitest";

const SOURCES = import.meta.glob<string>("./**/*.{ts,tsx}", {
  eager: true,
  query: "?raw",
  import: "default",
});

/** Returns the source modules that `path` imports, including type-only and dynamic imports. */
function listImports(path: string): string[] {
  return ts.preProcessFile(SOURCES[path]!).importedFiles.flatMap(({ fileName }) => {
    if (!/^(\.|@\/)/.test(fileName)) return [];
    const target = `.${new URL(fileName.replace(/^@/, ""), new URL(path, "file:///")).pathname}`;
    return [".ts", ".tsx", "/index.ts"].map((suffix) => target + suffix).filter((name) => name in SOURCES);
  });
}

/** Finds import cycles by depth-first search: each back edge closes one. */
function findCycles(): string[] {
  const cycles: string[] = [];
  const visited = new Set<string>();
  function visitModule(path: string, ancestors: string[]): void {
    if (ancestors.includes(path))
      cycles.push([...ancestors.slice(ancestors.indexOf(path)), path].join(" → "));
    if (visited.has(path)) return;
    visited.add(path);
    for (const imported of listImports(path)) visitModule(imported, [...ancestors, path]);
  }
  for (const path of Object.keys(SOURCES)) visitModule(path, []);
  return cycles;
}

test("no module imports itself, directly or indirectly", () => {
  expect(listImports("./main.tsx")).toEqual(expect.arrayContaining(["./frame/App.tsx", "./rpc/index.ts"]));
  expect(findCycles()).toEqual([]);
});

test("no two modules have paths that differ only in case, which macOS cannot tell apart", () => {
  const stems = Object.keys(SOURCES).map((path) => path.replace(/\.tsx?$/, "").toLowerCase());
  expect(stems.filter((stem, index) => stems.indexOf(stem) !== index)).toEqual([]);
});
