import type { FileDiff } from "@/generated/protocol";
import type { Side } from "../model/lineAnchors";
import type { ChangesStore } from "../model/store";

// Leaves the file's header and a few rows above the line.
const LINE_OFFSET_PX = 120;

export function scrollToLineNumber(store: ChangesStore, file: FileDiff, side: Side, number: number): void {
  store.setState({
    currentPath: file.path,
    scrollTarget: undefined,
    readingPosition: { file, key: "", oldLine: number, line: { side, number }, offset: LINE_OFFSET_PX },
  });
}
