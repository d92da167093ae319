import type { FileEntry } from "@/generated/protocol";
import type { VirtualTreeRow } from "../VirtualTree";
import type { TreeState } from "./DirectoryStore";

/** A file or directory, or a note at the end of a directory, such as "Show more…". */
export interface TreeRow extends VirtualTreeRow {
  directory: string;
  entry?: FileEntry;
  note?: string;
}

export function buildTreeRows({ listings, expanded }: Pick<TreeState, "listings" | "expanded">): TreeRow[] {
  const rows: TreeRow[] = [];
  function addRows(directory: string, level: number) {
    const { entries = [], hasMore, failure } = listings.get(directory) ?? {};
    const note = failure ?? (hasMore ? "Show more…" : undefined);
    const shared = { directory, level, siblingCount: entries.length + (note ? 1 : 0) };
    entries.forEach((entry, index) => {
      const isExpanded = entry.kind === "directory" ? expanded.has(entry.path) : undefined;
      rows.push({
        ...shared,
        key: entry.path,
        name: entry.name,
        position: index + 1,
        expanded: isExpanded,
        entry,
      });
      if (isExpanded) addRows(entry.path, level + 1);
    });
    if (note) rows.push({ ...shared, key: `${directory}/`, position: shared.siblingCount, note });
  }
  addRows("", 1);
  return rows;
}
