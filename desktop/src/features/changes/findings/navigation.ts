import type { FileDiff, Finding } from "@/generated/protocol";
import type { ReviewState } from "../model/review";
import { scrollToFile } from "../model/store";
import { setCollapsed } from "../viewActions";

// Leaves the file's header and a few lines of context above the finding.
const LINE_OFFSET_PX = 120;

/** Expands the file of `finding`, and scrolls the diff to its line. */
export function scrollToFinding(review: ReviewState, files: readonly FileDiff[], finding: Finding): void {
  const { store } = review;
  const file = files.find(({ path }) => path === finding.path);
  store.setState({ filter: "", listOverlayOpen: false });
  scrollToFile(store, finding);
  if (!file) return;
  const line = { side: finding.side, number: finding.line };
  store.setState({
    scrollTarget: undefined,
    readingPosition: { file, key: "", oldLine: finding.line, line, offset: LINE_OFFSET_PX },
  });
  setCollapsed(review, [file], false);
}
