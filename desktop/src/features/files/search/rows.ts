import type { LineMatch } from "@/generated/protocol";
import { groupBy } from "@/ui/groupBy";
import type { OpenTarget } from "../documents/position";
import type { VirtualTreeRow } from "../VirtualTree";

export interface ResultRow extends VirtualTreeRow {
  path: string;
  /** A file row has the `count` of its matching lines; a line row has its `match`. */
  count?: number;
  match?: LineMatch;
}

export function buildResultRows(matches: LineMatch[], collapsed: ReadonlySet<string>): ResultRow[] {
  const byFile = groupBy(matches, ({ path }) => path);
  return [...byFile].flatMap(([path, lines], index) => {
    const [expanded, count] = [!collapsed.has(path), lines.length];
    const file = {
      key: path,
      path,
      level: 1,
      position: index + 1,
      siblingCount: byFile.size,
      expanded,
      count,
    };
    const lineRows = (expanded ? lines : []).map((match, index) => {
      return {
        key: `${path}/${match.line}`,
        path,
        level: 2,
        position: index + 1,
        siblingCount: count,
        match,
      };
    });
    return [file, ...lineRows];
  });
}

/** Converts a match to a target. The server counts code points; the editor counts UTF-16 code units. */
export function toOpenTarget({ path, line, text, ranges }: LineMatch): OpenTarget {
  const [start = 0, end = 0] = ranges[0]?.map((offset) => [...text].slice(0, offset).join("").length) ?? [];
  return { path, line, excerpt: { text, start, end } };
}
