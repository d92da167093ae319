import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";

interface VirtualListProps<T> {
  label: string;
  items: readonly T[];
  rowHeight: number;
  /** The index of the current item, or -1. */
  current: number;
  getKey(item: T): string;
  onSelect(item: T): void;
  onEndReached?(): void;
  /** A row holds one `.changes-row-button` button. Only the row that is given `tabIndex` 0 is a tab stop. */
  children(item: T, row: { current: boolean; tabIndex: number }): ReactNode;
}

/** Renders a virtualized list with arrow-key navigation and a roving tab index. */
export function VirtualList<T>({
  label,
  items,
  rowHeight,
  current,
  getKey,
  onSelect,
  onEndReached,
  children,
}: VirtualListProps<T>) {
  const [scrollElement, setScrollElement] = useState<HTMLElement | null>(null);
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => scrollElement,
    estimateSize: () => rowHeight,
    overscan: 4,
    paddingEnd: 6,
  });
  const rows = virtualizer.getVirtualItems();
  const tabStopIndex = rows.some(({ index }) => index === current) ? current : virtualizer.range?.startIndex;
  const atEnd = rows.at(-1)?.index === items.length - 1;
  const shouldFocusRow = useRef(false);

  useEffect(() => void (atEnd && onEndReached?.()), [atEnd, onEndReached]);
  useEffect(() => void (current >= 0 && virtualizer.scrollToIndex(current)), [current, virtualizer]);
  useEffect(() => {
    const row =
      shouldFocusRow.current &&
      scrollElement?.querySelector<HTMLElement>(`[data-index="${current}"] .changes-row-button`);
    if (row) row.focus({ preventScroll: true });
    if (row) shouldFocusRow.current = false;
  }, [current, scrollElement, rows]);

  function handleKeyDown(event: KeyboardEvent) {
    const nextIndex = { ArrowDown: current + 1, ArrowUp: current - 1, Home: 0, End: items.length - 1 }[
      event.key
    ];
    // Keys pressed in a row's menu reach here too, through its portal.
    if (nextIndex === undefined || !event.currentTarget.contains(event.target as Node)) return;
    event.preventDefault();
    const item = items[nextIndex];
    shouldFocusRow.current = item !== undefined && nextIndex !== current;
    if (item !== undefined) onSelect(item);
  }

  return (
    <div ref={setScrollElement} className="changes-virtual-list grow scroll" onKeyDown={handleKeyDown}>
      <ul
        className="changes-virtual-content"
        aria-label={label}
        style={{ height: virtualizer.getTotalSize() }}
      >
        {rows.map(({ index, start }) => (
          <li
            key={getKey(items[index]!)}
            data-index={index}
            aria-posinset={index + 1}
            aria-setsize={items.length}
            style={{ top: start, height: rowHeight }}
          >
            {children(items[index]!, {
              current: index === current,
              tabIndex: index === tabStopIndex ? 0 : -1,
            })}
          </li>
        ))}
      </ul>
    </div>
  );
}
