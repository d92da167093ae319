import "./diff.css";
import { type CSSProperties, Fragment, memo, type ReactNode, useMemo } from "react";
import type { DiffLine } from "@/generated/protocol";
import { findPairedLine } from "./linePairs";
import { splitIntoSegments } from "./segments";
import { type FileTokenLoader, useTokens } from "./syntax";
import { diffWords } from "./wordDiff";

/** Longer lines are truncated, because they are slow to lay out. */
export const MAX_RENDERED_LINE_LENGTH = 5000;
/** Control, bidirectional and zero-width characters, which can make a line display as different code. */
const INVISIBLE_CHARACTER =
  // eslint-disable-next-line no-control-regex
  /([\0-\x08\x0a-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff])/;

/** Renders `text` with each invisible character replaced by its code point, such as U+202E. */
export function escapeInvisibleCharacters(text: string): ReactNode {
  if (!INVISIBLE_CHARACTER.test(text)) return text;
  return text.split(INVISIBLE_CHARACTER).map((part, index) =>
    index % 2 ? (
      <span key={index} className="diff-tag">
        U+{part.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}
      </span>
    ) : (
      part
    ),
  );
}

/** Returns the indent of wrapped rows, in columns: one tab stop past the indentation of `text`. */
function getHangingIndent(text: string): number {
  const columns = /^[ \t]{0,32}/.exec(text)?.[0].replaceAll("\t", "    ").length ?? 0;
  return Math.min(columns - (columns % 4) + 4, 20);
}

interface LineTextProps {
  path: string;
  line: DiffLine;
  /** The hunk that holds the line. */
  lines: readonly DiffLine[];
  loadFileTokens?: FileTokenLoader;
}

/** Renders a diff line with syntax highlighting and its changed words marked. */
export const LineText = memo(function LineText({ path, line, lines, loadFileTokens }: LineTextProps) {
  const tokens = useTokens(path, line, lines, loadFileTokens);
  const pairedLine = findPairedLine(line, lines);
  const changedSpans = useMemo(() => {
    if (!pairedLine) return undefined;
    if (line.kind === "deletion") return diffWords(line.text, pairedLine.text)?.before;
    return diffWords(pairedLine.text, line.text)?.after;
  }, [line, pairedLine]);
  return (
    <span
      className="diff-text"
      style={{ "--hanging-indent": `${getHangingIndent(line.text)}ch` } as CSSProperties}
    >
      {splitIntoSegments(line.text.slice(0, MAX_RENDERED_LINE_LENGTH), tokens, changedSpans).map(
        ({ text, scope, changed }, index) => {
          if (!changed && !scope) return <Fragment key={index}>{escapeInvisibleCharacters(text)}</Fragment>;
          const Tag = changed ? "mark" : "span";
          return (
            <Tag key={index} data-scope={scope || undefined}>
              {escapeInvisibleCharacters(text)}
            </Tag>
          );
        },
      )}
      {pairedLine && !pairedLine.crlf !== !line.crlf && (
        <span className="diff-tag">{line.crlf ? "CRLF" : "LF"}</span>
      )}
      {(line.cut || line.text.length > MAX_RENDERED_LINE_LENGTH) && (
        <span className="diff-tag">line cut short</span>
      )}
    </span>
  );
});
