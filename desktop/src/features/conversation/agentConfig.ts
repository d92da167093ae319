const WORD_SEGMENT = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\])/gs;
const WORD = new RegExp(`(?:${WORD_SEGMENT.source})+`, "gs");

function unquoteWord(word: string): string {
  return word.replace(
    WORD_SEGMENT,
    (match, single?: string, double?: string, escaped?: string) =>
      single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? match,
  );
}

/** Splits `line` into argv by shell quoting rules, without any expansion. */
export function splitCommand(line: string): string[] {
  if (line.replace(WORD, "").trim()) throw new Error("The command has a quote that is not closed.");
  return Array.from(line.matchAll(WORD), ([word]) => unquoteWord(word));
}

export function parseEnvironmentVariables(text: string): Record<string, string> {
  const variables: Record<string, string> = {};
  for (const [index, line] of text.split("\n").entries()) {
    if (/^\s*(#|$)/.test(line)) continue;
    const [, name, , value = ""] = /^(?:export\s+)?(\w+)\s*=\s*(["']?)(.*)\2$/.exec(line.trim()) ?? [];
    if (!name) throw new Error(`Line ${index + 1} of the variables is not NAME=value.`);
    variables[name] = value;
  }
  return variables;
}
