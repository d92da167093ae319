import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, useId, useRef } from "react";
import type { TestCase } from "@/generated/protocol";
import { Badge } from "@/ui";
import { formatDuration, StatusIcon } from "./status";

const ROW_HEIGHT = 28;
const INDEX_DELTA_BY_KEY: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};

/** Returns the test's name without its group prefix. */
function getTestTitle({ name, group }: TestCase): string {
  return (name.startsWith(group) && name.slice(group.length).replace(/^(?:::| > |\.)/, "")) || name;
}

interface TestListProps {
  tests: TestCase[];
  selected: TestCase | undefined;
  onSelect(test: TestCase): void;
  onOpen(test: TestCase): void;
}

export function TestList({ tests, selected, onSelect, onOpen }: TestListProps) {
  const id = useId();
  const scrollElement = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: tests.length,
    getScrollElement: () => scrollElement.current,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: 4,
    paddingEnd: 4,
    overscan: 10,
  });
  const selectedIndex = selected ? tests.indexOf(selected) : -1;
  const virtualItems = virtualizer.getVirtualItems();

  function handleKeyDown(event: KeyboardEvent): void {
    const delta = INDEX_DELTA_BY_KEY[event.key];
    if (event.key === "Enter" && selected) onOpen(selected);
    if (delta === undefined || event.altKey) return;
    event.preventDefault();
    const nextIndex = Math.min(tests.length - 1, Math.max(0, selectedIndex + delta));
    virtualizer.scrollToIndex(nextIndex);
    if (tests[nextIndex]) onSelect(tests[nextIndex]);
  }

  return (
    <div
      ref={scrollElement}
      className="tests-list grow scroll"
      role="listbox"
      aria-label="Tests"
      aria-activedescendant={
        virtualItems.some(({ index }) => index === selectedIndex) ? `${id}-${selectedIndex}` : undefined
      }
      tabIndex={0}
      onKeyDown={handleKeyDown}
    >
      <div style={{ height: virtualizer.getTotalSize() }}>
        {virtualItems.map(({ index, start }) => {
          const test = tests[index] as TestCase;
          const title = getTestTitle(test);
          return (
            <div
              key={index}
              id={`${id}-${index}`}
              className="list-item"
              style={{ top: start }}
              role="option"
              aria-selected={index === selectedIndex}
              aria-posinset={index + 1}
              aria-setsize={tests.length}
              title={test.name}
              onClick={() => onSelect(test)}
              onDoubleClick={() => onOpen(test)}
            >
              <StatusIcon status={test.status} />
              <span className="truncate">{title}</span>
              {test.flaky && (
                <Badge tone="warning" title="It failed, then passed on a retry.">
                  Flaky
                </Badge>
              )}
              {test.unfinished && (
                <Badge tone="danger" title="It was running when the run ended.">
                  Unfinished
                </Badge>
              )}
              <span className="tests-group truncate muted small">{title !== test.group && test.group}</span>
              <span className="tests-time muted small">
                {test.durationMs !== null && test.status !== "skipped" && formatDuration(test.durationMs)}
              </span>
            </div>
          );
        })}
      </div>
    </div>
  );
}
