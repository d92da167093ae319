import { editor } from "./monaco";

const TOKENS_BY_CSS_VARIABLE: Record<string, string[]> = {
  "--fg": ["", "identifier", "variable"],
  "--fg-muted": ["delimiter", "operator"],
  "--syntax-comment": ["comment"],
  "--syntax-keyword": ["keyword", "metatag", "meta"],
  "--syntax-string": ["string", "attribute.value", "regexp"],
  "--syntax-number": ["number", "constant"],
  "--syntax-function": ["tag", "key", "annotation", "predefined", "variable.predefined"],
  "--syntax-type": ["type", "attribute.name", "namespace"],
};

const CSS_VARIABLE_BY_COLOR_ID: Record<string, string> = {
  focusBorder: "--accent",
  "editor.background": "--bg",
  "editor.foreground": "--fg",
  "editor.lineHighlightBackground": "--bg-subtle",
  "editor.lineHighlightBorder": "--bg-subtle",
  "editorCursor.foreground": "--accent",
  "editorLineNumber.foreground": "--fg-muted",
  "editorLineNumber.activeForeground": "--fg",
  "editorIndentGuide.background1": "--border",
  "editorIndentGuide.activeBackground1": "--border-strong",
  "editorBracketMatch.border": "--border-strong",
  "editorBracketMatch.background": "--bg-hover",
  "editor.findMatchBackground": "--files-current-match",
  "editor.findMatchHighlightBackground": "--files-match",
  "editor.rangeHighlightBackground": "--bg-hover",
  "widget.border": "--border-strong",
  "editorWidget.background": "--bg-raised",
  "editorWidget.border": "--border-strong",
  "input.background": "--bg",
  "input.border": "--border-strong",
  "menu.background": "--bg-raised",
  "menu.foreground": "--fg",
  "menu.selectionBackground": "--bg-selected",
  "menu.selectionForeground": "--fg",
  "diffEditor.insertedLineBackground": "--diff-add",
  "diffEditor.insertedTextBackground": "--diff-add-strong",
  "diffEditor.removedLineBackground": "--diff-del",
  "diffEditor.removedTextBackground": "--diff-del-strong",
  "diffEditor.diagonalFill": "--border",
  "diffEditor.unchangedRegionBackground": "--bg-subtle",
};

/** Defines and applies a Monaco theme from the page's CSS variables. */
export function applyTheme(theme: "light" | "dark"): void {
  const style = getComputedStyle(document.documentElement);
  // The build shortens #ffffff to #fff, which Monaco's token colours do not take.
  const getColor = (token: string) =>
    style.getPropertyValue(token).replace(/^#(\w)(\w)(\w)$/, "#$1$1$2$2$3$3");
  const rules = Object.entries(TOKENS_BY_CSS_VARIABLE).flatMap(([name, tokens]) =>
    tokens.map((token) => ({ token, foreground: getColor(name) })),
  );
  editor.defineTheme("workbench", {
    base: theme === "dark" ? "vs-dark" : "vs",
    inherit: false,
    rules: [...rules, { token: "emphasis", fontStyle: "italic" }, { token: "strong", fontStyle: "bold" }],
    colors: {
      ...Object.fromEntries(
        Object.entries(CSS_VARIABLE_BY_COLOR_ID).map(([name, token]) => [name, getColor(token)]),
      ),
      "editor.selectionBackground": `${getColor("--accent")}40`,
      "editor.inactiveSelectionBackground": `${getColor("--accent")}2e`,
    },
  });
  editor.setTheme("workbench");
}
