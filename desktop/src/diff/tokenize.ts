import type { RootContent } from "hast";
import { createLowlight } from "lowlight";
import { detectLanguage } from "./languages";
import type { Token } from "./segments";

/** Longer lines, typically minified code, are not highlighted. */
const MAX_LINE_LENGTH = 2000;
const lowlight = createLowlight();

/** Returns the tokens of each line, or an empty array if the language of `path` is unknown. */
export async function tokenizeSource(path: string, lines: string[]): Promise<Token[][]> {
  const language = detectLanguage(path);
  if (!language) return [];
  if (!lowlight.registered(language.name)) lowlight.register(language.name, (await language.load()).default);
  const text = lines.map((line) => (line.length > MAX_LINE_LENGTH ? "" : line)).join("\n");
  const tokens: Token[][] = [[]];
  function visitNode(node: RootContent, scope: string): void {
    if (node.type === "element") {
      const nodeScope = String((node.properties.className as string[])[0]).replace("hljs-", "");
      for (const child of node.children) visitNode(child, nodeScope);
    } else if (node.type === "text") {
      node.value.split("\n").forEach((part, index) => {
        if (index > 0) tokens.push([]);
        if (part) tokens.at(-1)?.push([part.length, scope]);
      });
    }
  }
  for (const node of lowlight.highlight(language.name, text).children) visitNode(node, "");
  return tokens;
}
