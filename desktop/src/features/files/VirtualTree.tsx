import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import {
  type ComponentProps,
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useId,
  useRef,
} from "react";

export interface VirtualTreeRow {
  key: string;
  /** The depth in the tree, starting at 1. */
  level: number;
  /** Undefined for a row that has no children. */
  expanded?: boolean;
  position: number;
  siblingCount: number;
  /** The text that typeahead matches. */
  name?: string;
}

interface Props<R> extends Omit<ComponentProps<"div">, "children" | "onSelect"> {
  rows: R[];
  selectedKey: string | undefined;
  onSelect(row: R): void;
  /** Called on click, Space or Enter. `moveFocus` is true if focus should move to the opened item. */
  onActivate(row: R, moveFocus: boolean): void;
  onNearEnd?(): void;
  children(row: R): ReactNode;
}

const ROW_HEIGHT = 26;
const TYPEAHEAD_TIMEOUT_MS = 700;

/** Renders a virtualized tree with the keyboard handling of the ARIA tree pattern. */
export function VirtualTree<R extends VirtualTreeRow>({
  rows,
  selectedKey,
  onSelect,
  onActivate,
  onNearEnd,
  children,
  ...rest
}: Props<R>) {
  const id = useId();
  const scrollElement = useRef<HTMLDivElement>(null);
  const typeahead = useRef({ text: "", timeStamp: 0 });
  const selectedIndex = rows.findIndex(({ key }) => key === selectedKey);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scrollElement.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 10,
    paddingStart: 4,
    paddingEnd: 24,
    // Always renders the selected row, which `aria-activedescendant` refers to.
    rangeExtractor: (range) =>
      [...new Set([...defaultRangeExtractor(range), Math.max(selectedIndex, 0)])].sort((a, b) => a - b),
  });

  const isListed = selectedIndex >= 0;
  const scrollToSelected = useEffectEvent(() => isListed && virtualizer.scrollToIndex(selectedIndex));
  useEffect(() => void scrollToSelected(), [selectedKey, isListed]);
  const isNearEnd = (virtualizer.range?.endIndex ?? 0) > rows.length - 30;
  useEffect(() => void (isNearEnd && onNearEnd?.()), [isNearEnd, onNearEnd]);

  function findTypeaheadMatch({ key, timeStamp }: KeyboardEvent): number {
    const text =
      (timeStamp - typeahead.current.timeStamp < TYPEAHEAD_TIMEOUT_MS ? typeahead.current.text : "") +
      key.toLowerCase();
    typeahead.current = { text, timeStamp };
    const matchesPrefix = ({ name }: R) => name?.toLowerCase().startsWith(text);
    const followingIndex = rows.findIndex(
      (row, index) => index >= selectedIndex + (text.length > 1 ? 0 : 1) && matchesPrefix(row),
    );
    return followingIndex >= 0 ? followingIndex : rows.findIndex(matchesPrefix);
  }

  function handleKeyDown(event: KeyboardEvent<HTMLDivElement>) {
    rest.onKeyDown?.(event);
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    const row = rows[selectedIndex];
    const pageRowCount = Math.floor((scrollElement.current?.clientHeight ?? 0) / ROW_HEIGHT) - 1;
    const indexByKey: Record<string, number | undefined> = {
      ArrowDown: selectedIndex + 1,
      ArrowUp: selectedIndex - 1,
      PageDown: Math.min(selectedIndex + pageRowCount, rows.length - 1),
      PageUp: Math.max(selectedIndex - pageRowCount, 0),
      Home: 0,
      End: rows.length - 1,
      ArrowRight: row?.expanded ? selectedIndex + 1 : selectedIndex,
      ArrowLeft: rows.findLastIndex(({ level }, index) => index < selectedIndex && level < (row?.level ?? 0)),
    };
    const toggles = row?.expanded !== undefined && event.key === (row.expanded ? "ArrowLeft" : "ArrowRight");
    if (row && (toggles || event.key === "Enter" || event.key === " ")) {
      onActivate(row, event.key === "Enter");
    } else {
      const nextIndex =
        indexByKey[event.key] ?? (event.key.length === 1 ? findTypeaheadMatch(event) : undefined);
      if (nextIndex === undefined) return;
      if (rows[nextIndex]) onSelect(rows[nextIndex]);
    }
    event.preventDefault();
  }

  return (
    <div ref={scrollElement} className="files-rows grow scroll">
      <div
        {...rest}
        role="tree"
        tabIndex={0}
        aria-activedescendant={isListed ? `${id}-${selectedIndex}` : undefined}
        style={{ height: virtualizer.getTotalSize() }}
        onKeyDown={handleKeyDown}
        onFocus={(event) =>
          selectedKey === undefined && rows[0] && event.target.matches(":focus-visible") && onSelect(rows[0])
        }
      >
        {virtualizer.getVirtualItems().map(({ index, start }) => {
          const row = rows[index]!;
          return (
            <div
              key={row.key}
              id={`${id}-${index}`}
              role="treeitem"
              className="list-item files-row"
              aria-level={row.level}
              aria-expanded={row.expanded}
              aria-posinset={row.position}
              aria-setsize={row.siblingCount}
              aria-selected={index === selectedIndex}
              style={{ top: start, "--depth": row.level - 1 } as React.CSSProperties}
              onPointerDown={() => onSelect(row)}
              onClick={(event) => event.detail < 2 && onActivate(row, false)}
              onDoubleClick={() => row.expanded === undefined && onActivate(row, true)}
            >
              {children(row)}
            </div>
          );
        })}
      </div>
    </div>
  );
}
