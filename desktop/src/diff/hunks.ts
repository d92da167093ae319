import { structuredPatch } from "diff";
import type { DiffHunk, DiffLine } from "@/generated/protocol";

const LINE_KIND_BY_PREFIX: Record<string, DiffLine["kind"]> = {
  " ": "context",
  "+": "addition",
  "-": "deletion",
};

/** Diffs `before` against `after`. Returns undefined if the diff times out. */
export function computeHunks(before: string, after: string): DiffHunk[] | undefined {
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, timeout: 80 });
  return patch?.hunks.map((hunk, index) => {
    let [oldLine, newLine] = [hunk.oldStart, hunk.newStart];
    const lines = hunk.lines.map((text): DiffLine => {
      const kind = LINE_KIND_BY_PREFIX[text.charAt(0)] ?? "meta";
      return {
        kind,
        text: kind === "meta" ? text : text.slice(1).replace(/\r$/, ""),
        crlf: text.endsWith("\r"),
        oldLine: kind === "context" || kind === "deletion" ? oldLine++ : null,
        newLine: kind === "context" || kind === "addition" ? newLine++ : null,
      };
    });
    return { ...hunk, index, heading: "", lines };
  });
}
