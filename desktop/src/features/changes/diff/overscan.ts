import { defaultRangeExtractor, type Range } from "@tanstack/react-virtual";

// Measuring the new blocks changes the range again within the same frame.
const JUMP_DURATION_MS = 200;

/**
 * Returns a range extractor that omits the overscan after a jump, as in a drag of the scroll bar. A jump replaces
 * every block, so the time of its layout is proportional to their number.
 */
export function createRangeExtractor(): (range: Range) => number[] {
  let previous: Range | undefined;
  let jumpTime = -Infinity;
  return (range) => {
    if (previous && (range.startIndex > previous.endIndex || range.endIndex < previous.startIndex))
      jumpTime = performance.now();
    previous = range;
    const isJump = performance.now() - jumpTime < JUMP_DURATION_MS;
    return defaultRangeExtractor(isJump ? { ...range, overscan: 0 } : range);
  };
}
