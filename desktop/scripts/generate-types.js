// Writes the protocol's TypeScript types and limits. They are not committed, so they cannot drift from the schema.
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { compile } from "json-schema-to-typescript";

const BANNER = "// Written by scripts/generate-types.js. Do not edit.";
const schemaFile = new URL("../../protocol/app-server.schema.json", import.meta.url);
const outputDirectory = new URL("../src/generated/", import.meta.url);

// Converts a schema node to draft 7: the compiler duplicates a `$ref` with siblings, and ignores `prefixItems`.
function toDraft7(_key, node) {
  if (node?.$ref) return { $ref: node.$ref };
  if (node?.prefixItems) return { ...node, items: node.prefixItems, prefixItems: undefined };
  return node;
}

const schema = JSON.parse(await readFile(schemaFile, "utf8"), toDraft7);
const types = await compile(schema, "Protocol", {
  bannerComment: BANNER,
  format: false,
  ignoreMinAndMaxItems: true,
  unreachableDefinitions: true,
});
await mkdir(outputDirectory, { recursive: true });
await writeFile(new URL("protocol.ts", outputDirectory), types);

/** Returns `keyword` (such as `maxItems`) of `field` in the schema definition `typeName`. */
function getLimit(typeName, field, keyword) {
  const property = schema.$defs[typeName].properties[field];
  const limit = (property.anyOf?.[0] ?? property)[keyword];
  if (limit === undefined) throw new Error(`${typeName}.${field} has no ${keyword} in the schema.`);
  return limit;
}

const limits = {
  MAX_BATCH_ITEMS: getLimit("GitBulkParams", "files", "maxItems"),
  MAX_ANCHOR_CANDIDATES: getLimit("ReviewLocateParams", "candidates", "maxItems"),
  MAX_ANCHOR_CONTEXT_LINES: getLimit("LineAnchor", "above", "maxItems"),
  MAX_ANCHOR_LINE_LENGTH: getLimit("LineAnchor", "text", "maxLength"),
  MAX_IMAGE_DATA_CHARS: getLimit("ImageAddParams", "data", "maxLength"),
  MAX_PART_BYTES: getLimit("TransferWriteParams", "content", "maxLength"),
  MAX_PROMPT_IMAGES: getLimit("TurnStartParams", "imageIds", "maxItems"),
  MAX_SELECTED_TESTS: getLimit("TestRunParams", "only", "maxItems"),
  MAX_TEST_TIMEOUT_SECONDS: getLimit("TestRunParams", "timeoutSeconds", "maximum"),
  MIN_TERMINAL_COLUMNS: getLimit("TerminalResizeParams", "columns", "minimum"),
  MAX_TERMINAL_COLUMNS: getLimit("TerminalResizeParams", "columns", "maximum"),
  MIN_TERMINAL_ROWS: getLimit("TerminalResizeParams", "rows", "minimum"),
  MAX_TERMINAL_ROWS: getLimit("TerminalResizeParams", "rows", "maximum"),
};
const declarations = Object.entries(limits).map(([name, limit]) => `export const ${name} = ${limit};`);
await writeFile(new URL("limits.ts", outputDirectory), [BANNER, ...declarations, ""].join("\n"));
