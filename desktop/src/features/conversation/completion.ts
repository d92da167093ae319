/** The slash command or file mention that is being typed. It spans from `start` to the caret. */
export interface CompletionToken {
  kind: "command" | "mention";
  query: string;
  start: number;
}

/** Returns the token that ends at `caret`. An agent recognizes a slash command only at the start of a prompt. */
export function findToken(text: string, caret: number): CompletionToken | undefined {
  const before = text.slice(0, caret);
  if (/^\/\S*$/.test(before)) return { kind: "command", query: before.slice(1), start: 0 };
  const query = /(?:^|[\s(])@(\S{0,200})$/.exec(before)?.[1];
  return query === undefined ? undefined : { kind: "mention", query, start: caret - query.length - 1 };
}

export function formatMention(path: string): string {
  return /\s/.test(path) ? `@"${path}"` : `@${path}`;
}
