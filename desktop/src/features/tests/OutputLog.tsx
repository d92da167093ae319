import { memo } from "react";
import { parseAnsi } from "./ansi";
import { useFollowEnd } from "./useFollowEnd";

/** Renders ANSI output, and auto-scrolls to the bottom until the user scrolls up. */
export const OutputLog = memo(function OutputLog({
  text,
  placeholder,
}: {
  text: string;
  placeholder: string;
}) {
  return (
    <pre
      {...useFollowEnd(text)}
      className="tests-text grow scroll"
      role="region"
      aria-label="Output"
      tabIndex={0}
    >
      {parseAnsi(text).map(({ text, color, bold }, index) => (
        <span key={index} data-color={color} data-bold={bold}>
          {text}
        </span>
      ))}
      {!text && <span className="muted">{placeholder}</span>}
    </pre>
  );
});
