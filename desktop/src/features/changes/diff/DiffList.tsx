import "./diffList.css";
import { observeElementRect, type Range, useVirtualizer } from "@tanstack/react-virtual";
import { type FocusEvent, memo, type ReactNode, useCallback, useMemo, useState } from "react";
import type { DiffLine, FileDiff } from "@/generated/protocol";
import { createLazyComponent } from "@/ui/lazyComponent";
import { useAnalysis } from "../analysis/state";
import { getCommentKey } from "../comments/anchoring";
import { InlineComment } from "../comments/CommentCards";
import type { Block } from "../model/blocks";
import { useViewOptions } from "../model/options";
import { useReview } from "../model/review";
import { BLOCK_HEIGHTS, estimateBlockHeight, LINE_HEIGHT } from "./blockHeights";
import { DiffRows } from "./DiffRows";
import { FileHeader } from "./FileHeader";
import { FileNotes } from "./FileNotes";
import { FindBar } from "./FindBar";
import { HunkSeparator } from "./HunkSeparator";
import { createRangeExtractor } from "./overscan";
import { SelectionBar } from "./SelectionBar";
import { useBlocks } from "./useBlocks";
import { useDiffShortcuts } from "./useDiffShortcuts";
import { useReadingPosition } from "./useReadingPosition";

const ImageDiff = createLazyComponent(async () => (await import("./ImageDiff")).ImageDiff);

const SELECTION_BAR_MARGIN = 120;

interface DiffListProps {
  files: readonly FileDiff[];
  /** Shown while there are no files. The list stays mounted, to keep the focus and the reading position. */
  placeholder: ReactNode;
}

export function DiffList({ files, placeholder }: DiffListProps) {
  const { store } = useReview();
  const { blocks, byFile, activeComment } = useBlocks(files, useViewOptions().layout === "split");
  const [scrollElement, setScrollElement] = useState<HTMLElement | null>(null);
  const [focusedKey, setFocusedKey] = useState<string>();
  const [viewport, setViewport] = useState({ width: 0, height: 0 });
  const [extractRange] = useState(createRangeExtractor);
  const measured = viewport.width > 0;

  const activeKey = activeComment && getCommentKey(activeComment);
  const pinnedIndexes = useMemo(
    () => [activeKey, focusedKey].map((pinnedKey) => blocks.findIndex(({ key }) => key === pinnedKey)),
    [blocks, activeKey, focusedKey],
  );
  const lastFileHeight = useMemo(
    () =>
      byFile.get(files.at(-1)!)?.blocks.reduce((sum, block) => sum + estimateBlockHeight(block, 0), 0) ?? 0,
    [files, byFile],
  );
  const findHeaderIndex = useCallback(
    (index: number) => index - (byFile.get(blocks[index]!.file)?.blocks.indexOf(blocks[index]!) ?? 0),
    [blocks, byFile],
  );
  const virtualizer = useVirtualizer({
    count: blocks.length,
    getScrollElement: () => scrollElement,
    estimateSize: (index) => estimateBlockHeight(blocks[index]!, viewport.width),
    // eslint-disable-next-line react-hooks/exhaustive-deps -- a new function resets the height estimates
    getItemKey: useCallback((index: number) => blocks[index]!.key, [blocks, measured]),
    // Always renders the sticky header of the top file and the pinned blocks, even outside the viewport.
    rangeExtractor: useCallback(
      (range: Range) =>
        [...new Set([findHeaderIndex(range.startIndex), ...pinnedIndexes, ...extractRange(range)])]
          .filter((index) => index >= 0)
          .sort((a, b) => a - b),
      [findHeaderIndex, pinnedIndexes, extractRange],
    ),
    overscan: 2,
    // Lets the last file scroll to the top.
    paddingEnd: Math.max(viewport.height - lastFileHeight, 0),
    observeElementRect: (instance, onResize) =>
      observeElementRect(instance, (rect) => {
        onResize(rect);
        setViewport(rect);
      }),
  });
  // `useReadingPosition` does this instead.
  virtualizer.shouldAdjustScrollPositionOnItemSizeChange = () => false;
  const items = virtualizer.getVirtualItems();
  const scrollHandlers = useReadingPosition(virtualizer, items, blocks, scrollElement);

  /** Scrolls to `line` if it is outside the viewport. */
  function scrollToLine(line: DiffLine) {
    const containsLine = ({ left, right }: { left?: DiffLine; right?: DiffLine }) =>
      left === line || right === line;
    const index = blocks.findIndex((block) => block.kind === "lines" && block.rows.some(containsLine));
    const block = blocks[index];
    if (!block) useAnalysis.getState().revealLine?.(line);
    if (!scrollElement || block?.kind !== "lines") return;
    const top =
      (virtualizer.measurementsCache[index]?.start ?? 0) +
      block.rows.findIndex(containsLine) * LINE_HEIGHT -
      scrollElement.scrollTop;
    if (top >= 2 * BLOCK_HEIGHTS.header && top <= viewport.height - SELECTION_BAR_MARGIN) return;
    const fileTop = virtualizer.measurementsCache[findHeaderIndex(index)]?.start ?? 0;
    scrollElement.scrollTop = Math.max(scrollElement.scrollTop + top - viewport.height / 3, fileTop);
  }
  const onKeyDown = useDiffShortcuts(
    files,
    (file) => !byFile.get(file)?.collapsed,
    scrollToLine,
    scrollElement,
  );

  const expandedFiles = useMemo(() => files.filter((file) => !byFile.get(file)?.collapsed), [files, byFile]);

  function handleFocus({ target }: FocusEvent, block: Block) {
    setFocusedKey(block.key);
    if (block.kind === "comment" && block.key !== activeKey && target.matches("textarea"))
      store.setState({ activeEditor: { id: block.comment.id, isDockable: block.isOnLine } });
  }

  const topIndex = Math.min(virtualizer.range?.startIndex ?? 0, blocks.length - 1);
  const stickyIndex = topIndex < 0 ? -1 : findHeaderIndex(topIndex);
  const blockElements = items.map(({ index, start }) => {
    const block = blocks[index]!;
    return (
      <div
        key={block.key}
        ref={virtualizer.measureElement}
        data-index={index}
        data-sticky={index === stickyIndex || undefined}
        style={{ top: index === stickyIndex ? 0 : start }}
        onFocus={(event) => handleFocus(event, block)}
      >
        {block.kind === "comment" ? (
          <InlineComment comment={block.comment} placement={block.isOnLine ? "line" : "file"} />
        ) : (
          <BlockView block={block} collapsed={byFile.get(block.file)!.collapsed} />
        )}
      </div>
    );
  });
  // With the key and parent of its block, the editor keeps its DOM node, and so its focus, caret and undo history.
  if (activeComment && pinnedIndexes[0] === -1)
    blockElements.unshift(
      <div key={activeKey} className="changes-dock" data-index={-1}>
        <InlineComment comment={activeComment} placement="dock" />
      </div>,
    );
  return (
    <div className="changes-diff-frame column grow">
      <div
        ref={setScrollElement}
        className="changes-diff grow"
        role="region"
        aria-label="Diff"
        tabIndex={0}
        onKeyDown={onKeyDown}
        {...scrollHandlers}
      >
        <div className="changes-virtual-content" style={{ height: virtualizer.getTotalSize() }}>
          {!files.length && <div className="changes-placeholder column">{placeholder}</div>}
          {blockElements}
        </div>
      </div>
      <SelectionBar files={files} />
      <FindBar files={expandedFiles} scrollElement={scrollElement} scrollToLine={scrollToLine} />
    </div>
  );
}

const BlockView = memo(function BlockView({ block, collapsed }: { block: Block; collapsed: boolean }) {
  switch (block.kind) {
    case "header":
      return <FileHeader file={block.file} collapsed={collapsed} />;
    case "notes":
      return <FileNotes file={block.file} />;
    case "image":
      return <ImageDiff file={block.file} />;
    case "gap":
      return <HunkSeparator file={block.file} hunk={block.hunk} hidden={block.hidden} />;
    case "lines":
      return (
        <DiffRows file={block.file} lines={block.lines} rows={block.rows} movedLines={block.movedLines} />
      );
    case "move":
      return block.node;
    case "end":
      return <div className="changes-file-end" />;
  }
});
