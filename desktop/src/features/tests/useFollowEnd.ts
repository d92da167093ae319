import { type UIEvent, useLayoutEffect, useRef } from "react";

const BOTTOM_THRESHOLD_PX = 24;

/** Returns the props of a `<pre>` that scrolls to its end as `text` changes, until the user scrolls up. */
export function useFollowEnd(text: string, isEnabled = true) {
  const ref = useRef<HTMLPreElement>(null);
  const isPinnedToBottom = useRef(true);
  useLayoutEffect(() => {
    if (isEnabled && isPinnedToBottom.current) ref.current?.scrollTo({ top: ref.current.scrollHeight });
  }, [text, isEnabled]);
  function onScroll({ currentTarget: { scrollHeight, scrollTop, clientHeight } }: UIEvent): void {
    isPinnedToBottom.current = scrollHeight - scrollTop - clientHeight < BOTTOM_THRESHOLD_PX;
  }
  return { ref, onScroll };
}
