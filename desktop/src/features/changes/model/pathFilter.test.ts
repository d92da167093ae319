import { expect, test } from "vitest";
import { compilePathFilter } from "./pathFilter";

const PATHS = ["App.py", "app.pyi", "src/[id].ts", "src/a/b.py", "tests/src/my file.js"];

test.each([
  ["", PATHS],
  ["!", PATHS],
  ["app", ["App.py", "app.pyi"]],
  ["my file", ["tests/src/my file.js"]],
  ["[id]*", ["src/[id].ts"]],
  ["*.py", ["App.py", "src/a/b.py"]],
  ["*.py !src/", ["App.py"]],
  ["*.{ts,js}", ["src/[id].ts", "tests/src/my file.js"]],
  ["*.ts, *.pyi", ["app.pyi", "src/[id].ts"]],
  ["/src/**/*.??", ["src/[id].ts", "src/a/b.py"]],
  ["!src/**", ["App.py", "app.pyi"]],
  ["*{(", []],
])("the filter %j", (filter, expected) => {
  expect(PATHS.filter(compilePathFilter(filter))).toEqual(expected);
});
