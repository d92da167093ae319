const GLOB_SYNTAX = /[*?]|\{.*,.*\}/;
const GLOB_SOURCES: Record<string, string> = { "**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]" };

/** Returns the source of a regular expression for `glob`. */
function translateGlob(glob: string): string {
  return glob.replace(
    /\*{2,}\/?|\{([^{}]*,[^{}]*)\}|[^\w/]/g,
    (token, choices?: string) =>
      GLOB_SOURCES[token.replace(/\*{3,}/, "**")] ??
      (choices ? `(?:${choices.split(",").map(translateGlob).join("|")})` : `\\${token}`),
  );
}

/** Returns a predicate for one term. A glob matches whole path components, and other text any part of the path. */
function compileTerm(term: string): (path: string) => boolean {
  if (!GLOB_SYNTAX.test(term)) return (path) => `/${path}`.includes(term);
  const pattern = new RegExp(
    `${term[0] === "/" ? "^" : "/"}${translateGlob(term.replace(/\/$/, ""))}(?:/|$)`,
  );
  return (path) => pattern.test(`/${path}`);
}

/** Returns a predicate that accepts a path if it matches any plain term of `filter`, and none that starts with `!`. */
export function compilePathFilter(filter: string): (path: string) => boolean {
  const text = filter.toLowerCase();
  // Without any syntax, a space is part of a file's name.
  const terms = /[*?!,]/.test(text) ? (text.match(/(?:\{[^{}]*\}|[^\s,])+/g) ?? []) : [text];
  const included = terms.filter((term) => term[0] !== "!").map(compileTerm);
  const excluded = terms.filter((term) => /^!./.test(term)).map((term) => compileTerm(term.slice(1)));
  return (path) => {
    const isMatch = (matches: (path: string) => boolean) => matches(path.toLowerCase());
    return (!included.length || included.some(isMatch)) && !excluded.some(isMatch);
  };
}
