/* eslint-disable no-control-regex -- escape sequences are this file's subject */

export interface StyledSpan {
  text: string;
  color?: string;
  bold?: boolean;
}

const ESCAPE_SEQUENCE = /\x1b(?:\[([0-?]*)[ -/]*([@-~])|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(.|\[?[0-?]*$)/g;
const CONTROL_CHARACTER = /[\x00-\x08\x0b-\x1f\x7f]/g;
const ANSI_COLORS = ["dim", "red", "green", "yellow", "blue", "magenta", "cyan"];

/** Parses ANSI `output` into styled spans. A line overwritten with a carriage return keeps only its final text. */
export function parseAnsi(output: string): StyledSpan[] {
  const text = output.replace(/(^|\n)[^\n]*\r(?=[^\r\n])/g, "$1");
  const spans: StyledSpan[] = [];
  let style: Omit<StyledSpan, "text"> = {};
  let start = 0;
  function appendTextUntil(end: number): void {
    const visibleText = text.slice(start, end).replace(CONTROL_CHARACTER, "");
    const last = spans.at(-1);
    if (last && last.color === style.color && last.bold === style.bold) last.text += visibleText;
    else if (visibleText) spans.push({ ...style, text: visibleText });
  }
  for (const { 0: sequence, 1: codes = "", 2: kind, index } of text.matchAll(ESCAPE_SEQUENCE)) {
    appendTextUntil(index);
    start = index + sequence.length;
    if (kind === "m") style = applySgrCodes(style, codes);
  }
  appendTextUntil(text.length);
  return spans;
}

export function stripAnsi(output: string): string {
  return parseAnsi(output)
    .map(({ text }) => text)
    .join("");
}

function applySgrCodes({ color, bold }: Omit<StyledSpan, "text">, codes: string): Omit<StyledSpan, "text"> {
  // The arguments of a 256-colour or RGB code must not be read as SGR codes.
  for (const code of codes
    .replace(/[34]8;(?:5;\d+|2(?:;\d+){3})/g, "39")
    .split(";")
    .map(Number)) {
    if (code === 0 || code === 22) bold = undefined;
    if (code === 1) bold = true;
    if (code === 0 || code === 39) color = undefined;
    if (/^[39][0-7]$/.test(String(code))) color = ANSI_COLORS[code % 10];
  }
  return { color, bold };
}
