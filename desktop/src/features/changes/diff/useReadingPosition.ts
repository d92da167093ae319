import type { VirtualItem, Virtualizer } from "@tanstack/react-virtual";
import { useLayoutEffect, useRef } from "react";
import type { Block } from "../model/blocks";
import { createPosition, findPosition } from "../model/readingPosition";
import { useReview } from "../model/review";
import { useChanges } from "../model/store";
import { BLOCK_HEIGHTS, LINE_HEIGHT } from "./blockHeights";

/**
 * Implements scroll anchoring: records the store's `readingPosition` when the user scrolls, and scrolls back to it
 * after every render. Also scrolls to `scrollTarget` and sets `currentPath`. Returns the scroll element's handlers.
 */
export function useReadingPosition(
  virtualizer: Virtualizer<HTMLElement, Element>,
  items: readonly VirtualItem[],
  blocks: readonly Block[],
  element: HTMLElement | null,
) {
  const { store } = useReview();
  const scrollTarget = useChanges((state) => state.scrollTarget);
  const targetHeader = scrollTarget && blocks.find(({ file }) => file.path === scrollTarget.path);
  // The state after the last record or restore. A different `scrollTop` with the same blocks means the user scrolled.
  const settled = useRef({ scrollTop: 0, blocks });
  const getRows = (index: number) =>
    blocks[index]?.kind === "lines"
      ? [...(element?.querySelectorAll<HTMLElement>(`[data-index="${index}"] > *`) ?? [])]
      : [];

  function settle({ scrollTop }: HTMLElement, isUserAction: boolean) {
    settled.current = { scrollTop, blocks };
    const currentPath = blocks[virtualizer.getVirtualItemForOffset(scrollTop)?.index ?? -1]?.file.path;
    const previousPath = store.getState().currentPath;
    if (currentPath === previousPath) return;
    store.setState({ currentPath, ...(previousPath && !isUserAction && { targetChangedAt: Date.now() }) });
  }

  function recordPosition() {
    if (!element || !blocks.length) return;
    const { scrollTop } = element;
    const visibleTop = scrollTop + BLOCK_HEIGHTS.header;
    const item = items.find(({ start, end }) => start <= visibleTop && visibleTop < end);
    // After a jump, that block is rendered next.
    if (!item) return;
    const rowTops = getRows(item.index).map(({ offsetTop }) => item.start + offsetTop);
    const rowIndex = Math.max(
      rowTops.findLastIndex((top) => top <= visibleTop),
      0,
    );
    const position = createPosition(
      blocks[item.index]!,
      rowIndex,
      (rowTops[rowIndex] ?? item.start) - scrollTop,
    );
    // At the very top, the view stays there, so that a new first file is seen.
    store.setState({ readingPosition: scrollTop ? position : undefined, scrollTarget: undefined });
    settle(element, true);
  }

  function restorePosition(element: HTMLElement) {
    if (targetHeader)
      store.setState({ readingPosition: createPosition(targetHeader, 0, 0), scrollTarget: undefined });
    const { readingPosition } = store.getState();
    const found = readingPosition && findPosition(readingPosition, blocks);
    if (found) {
      const { index, rowIndex, offset } = found;
      const rowTop = getRows(index)[rowIndex]?.offsetTop ?? rowIndex * LINE_HEIGHT;
      const scrollTop = (virtualizer.measurementsCache[index]?.start ?? 0) + rowTop - offset;
      // Assigning `scrollTop` stops a smooth scroll, even with the same value.
      if (Math.abs(element.scrollTop - scrollTop) >= 1) element.scrollTo({ top: scrollTop });
    }
    settle(element, !!targetHeader);
  }

  const hasUserScrolled = () =>
    element?.scrollTop !== settled.current.scrollTop && blocks === settled.current.blocks;

  useLayoutEffect(() => {
    if (!element) return;
    if (!targetHeader && hasUserScrolled()) recordPosition();
    else restorePosition(element);
  });
  return {
    onScroll: () => hasUserScrolled() && recordPosition(),
    // A click shows that the user reads what is displayed now, even if the recorded line has left the diff.
    onPointerDown: recordPosition,
  };
}
