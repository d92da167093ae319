import type { FileDiff, LineAnchor, LineContext } from "@/generated/protocol";
import { type Side, truncateLine } from "../model/lineAnchors";

/** The line of an unsaved new comment, as it was when the comment was started. */
export interface CommentDraft {
  id: string;
  path: string;
  side: Side;
  line: number;
  lineText: string;
  /** Absent in the drafts that 0.3.0 stored. */
  context?: LineContext;
}

/** The number that a draft's line has in the diff with these `hunks`. Undefined if it is not there. */
export interface DraftLocation {
  hunks: FileDiff["hunks"];
  line: number | undefined;
}

export const NO_CONTEXT: LineContext = { above: [], below: [] };

export function getDraftAnchor({ line, lineText, context = NO_CONTEXT }: CommentDraft): LineAnchor {
  return { line, text: truncateLine(lineText), ...context };
}
