import type { ITheme } from "@xterm/xterm";

export const FONT_SIZE = 13;

function getCssVariable(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

export function getFontFamily(): string {
  return getCssVariable("font-mono");
}

export function getTerminalTheme(): ITheme {
  const dark = document.documentElement.dataset.theme === "dark";
  const [red, green, yellow, blue] = ["danger", "success", "warning", "accent"].map(getCssVariable);
  const [magenta, cyan] = ["purple", "syntax-string"].map(getCssVariable);
  return {
    background: getCssVariable("bg"),
    foreground: getCssVariable("fg"),
    cursor: getCssVariable("accent"),
    cursorAccent: getCssVariable("bg"),
    selectionBackground: dark ? "#4363e066" : "#3a5ce038",
    scrollbarSliderBackground: getCssVariable("border-strong"),
    black: getCssVariable(dark ? "bg-raised" : "fg"),
    brightBlack: getCssVariable("fg-muted"),
    white: getCssVariable(dark ? "fg" : "border-strong"),
    brightWhite: getCssVariable("on-solid"),
    ...{ red, green, yellow, blue, magenta, cyan },
    ...{ brightRed: red, brightGreen: green, brightYellow: yellow },
    ...{ brightBlue: blue, brightMagenta: magenta, brightCyan: cyan },
  };
}
