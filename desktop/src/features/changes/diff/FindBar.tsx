import { ChevronDown, ChevronUp, Search, X } from "lucide-react";
import { useEffect, useMemo, useRef, useState } from "react";
import { useCommands } from "@/frame";
import type { DiffLine, FileDiff } from "@/generated/protocol";
import { IconButton } from "@/ui";
import { useReview } from "../model/review";
import { flattenHunks, selectLine } from "../model/selection";
import { useChanges } from "../model/store";

const HIGHLIGHT_NAME = "changes-find-match";

interface FindBarProps {
  files: readonly FileDiff[];
  scrollElement: HTMLElement | null;
  scrollToLine(line: DiffLine): void;
}

function compileLiteralPattern(query: string): RegExp {
  return new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
}

function findMatchingLines(files: readonly FileDiff[], query: string | undefined) {
  if (!query) return [];
  const pattern = compileLiteralPattern(query);
  return files.flatMap((file) =>
    flattenHunks(file.hunks)
      .filter(({ text }) => text.search(pattern) >= 0)
      .map((line) => ({ file, line })),
  );
}

/** Searches the whole diff and selects matching lines. The browser's find sees only the rendered rows. */
export function FindBar({ files, scrollElement, scrollToLine }: FindBarProps) {
  const { store } = useReview();
  const [query, setQuery] = useState<string>();
  const inputRef = useRef<HTMLInputElement>(null);
  const head = useChanges(({ selection }) => selection?.head);
  const matches = useMemo(() => findMatchingLines(files, query), [files, query]);
  const matchIndex = matches.findIndex(({ line }) => line === head);

  function openFindBar() {
    setQuery(query ?? "");
    inputRef.current?.select();
  }
  function closeFindBar() {
    setQuery(undefined);
    scrollElement?.focus({ preventScroll: true });
  }
  function selectMatch(match: (typeof matches)[number] | undefined) {
    store.setState({ selection: match && selectLine(undefined, match.file, match.line, "only") });
    if (match) scrollToLine(match.line);
  }
  const moveToMatch = (delta: 1 | -1) =>
    selectMatch(matches.at((delta > 0 ? matchIndex + 1 : Math.max(matchIndex, 0) - 1) % matches.length));

  useCommands([
    { group: "Review", title: "Find in the diff", icon: Search, keys: "mod+f", run: openFindBar },
  ]);
  useHighlights(scrollElement, query);
  if (query === undefined) return null;
  return (
    <div className="changes-find row" role="search">
      <input
        ref={inputRef}
        className="input"
        autoFocus
        aria-label="Find in the diff"
        placeholder="Find in the diff"
        value={query}
        onChange={({ target }) => {
          setQuery(target.value);
          selectMatch(findMatchingLines(files, target.value)[0]);
        }}
        onKeyDown={({ key, shiftKey }) =>
          key === "Enter" ? moveToMatch(shiftKey ? -1 : 1) : key === "Escape" && closeFindBar()
        }
      />
      <span className="muted small" role="status">
        {query &&
          (matches.length ? `${matchIndex < 0 ? "?" : matchIndex + 1} of ${matches.length}` : "No lines")}
      </span>
      <IconButton
        small
        icon={ChevronUp}
        label="Previous match"
        data-repeatable
        keys="shift+enter"
        onClick={() => moveToMatch(-1)}
      />
      <IconButton
        small
        icon={ChevronDown}
        label="Next match"
        data-repeatable
        keys="enter"
        onClick={() => moveToMatch(1)}
      />
      <IconButton small icon={X} label="Stop finding" keys="escape" onClick={closeFindBar} />
    </div>
  );
}

/** Highlights matches in the rendered lines with the CSS Custom Highlight API, which leaves the DOM unchanged. */
function useHighlights(scrollElement: HTMLElement | null, query: string | undefined): void {
  useEffect(() => {
    if (!scrollElement || !query || !("highlights" in CSS)) return;
    const pattern = compileLiteralPattern(query);
    const updateHighlights = () => {
      const lines = [...scrollElement.querySelectorAll(".diff-text")];
      CSS.highlights.set(
        HIGHLIGHT_NAME,
        new Highlight(...lines.flatMap((line) => findMatchRanges(line, pattern))),
      );
    };
    const observer = new MutationObserver(updateHighlights);
    observer.observe(scrollElement, { subtree: true, childList: true, characterData: true });
    updateHighlights();
    return () => {
      observer.disconnect();
      CSS.highlights.delete(HIGHLIGHT_NAME);
    };
  }, [scrollElement, query]);
}

function findMatchRanges(line: Element, pattern: RegExp): Range[] {
  function locateOffset(offset: number): [Node, number] {
    const walker = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
    while (walker.nextNode() && offset > (walker.currentNode as Text).length)
      offset -= (walker.currentNode as Text).length;
    return [walker.currentNode, offset];
  }
  return [...line.textContent.matchAll(pattern)].map((match) => {
    const range = new Range();
    range.setStart(...locateOffset(match.index));
    range.setEnd(...locateOffset(match.index + match[0].length));
    return range;
  });
}
