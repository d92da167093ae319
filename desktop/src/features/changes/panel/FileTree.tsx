import { ChevronDown, ChevronRight } from "lucide-react";
import { useMemo, useState } from "react";
import { escapeInvisibleCharacters } from "@/diff/LineText";
import type { FileDiff } from "@/generated/protocol";
import { useReview } from "../model/review";
import { scrollToFile, useChanges } from "../model/store";
import { FileRow } from "./FileRow";
import { VirtualList } from "./VirtualList";

const INDENT_PX = 12;

/** A file, or a directory whose `path` ends in a slash. */
interface TreeRow {
  path: string;
  depth: number;
  label: string;
  file?: FileDiff;
}

/**
 * Returns the rows of `files`, which are in path order and share the directory `prefix`. A directory that holds only
 * another directory shares its row.
 */
function buildRows(
  files: readonly FileDiff[],
  collapsed: ReadonlySet<string>,
  prefix = "",
  depth = 0,
): TreeRow[] {
  const getChildDirectory = ({ path }: FileDiff, parent: string) =>
    path.slice(0, path.indexOf("/", parent.length) + 1);
  const parts: TreeRow[][] = [];
  for (let start = 0, end = 1; start < files.length; start = end++) {
    const file = files[start]!;
    let path = getChildDirectory(file, prefix);
    if (!path) {
      parts.push([{ path: file.path, depth, label: "", file }]);
      continue;
    }
    while (files[end]?.path.startsWith(path)) end++;
    for (let child; (child = getChildDirectory(file, path)) && files[end - 1]!.path.startsWith(child);)
      path = child;
    parts.push([{ path, depth, label: path.slice(prefix.length, -1) }]);
    if (!collapsed.has(path)) parts.push(buildRows(files.slice(start, end), collapsed, path, depth + 1));
  }
  return parts.flat();
}

export function FileTree({ files }: { files: readonly FileDiff[] }) {
  const { store } = useReview();
  const currentPath = useChanges((state) => state.currentPath);
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  // A selected directory is the current row until the diff moves to another file.
  const [selected, setSelected] = useState<{ directory: string; currentPath?: string }>();
  const rows = useMemo(() => buildRows(files, collapsed), [files, collapsed]);
  const currentRowPath = selected && selected.currentPath === currentPath ? selected.directory : currentPath;

  function selectRow({ path, file }: TreeRow) {
    setSelected(file ? undefined : { directory: path, currentPath });
    if (file) scrollToFile(store, file);
  }

  function toggleDirectory(row: TreeRow) {
    const next = new Set(collapsed);
    if (!next.delete(row.path)) next.add(row.path);
    setCollapsed(next);
    selectRow(row);
  }

  return (
    <VirtualList
      label="Changed files"
      items={rows}
      rowHeight={28}
      current={rows.findIndex(({ path }) => path === currentRowPath)}
      getKey={({ path }) => path}
      onSelect={selectRow}
    >
      {(row, { current, tabIndex }) => (
        <div
          style={{ paddingLeft: row.depth * INDENT_PX }}
          onClick={() => row.file && setSelected(undefined)}
        >
          {row.file ? (
            <FileRow file={row.file} current={current} tabIndex={tabIndex} hideDirectory />
          ) : (
            <div className="list-item changes-file" aria-current={current}>
              <button
                type="button"
                className="changes-row-button row grow"
                title={row.path}
                tabIndex={tabIndex}
                aria-expanded={!collapsed.has(row.path)}
                data-repeatable
                onClick={() => toggleDirectory(row)}
              >
                {collapsed.has(row.path) ? <ChevronRight /> : <ChevronDown />}
                <span className="truncate">{escapeInvisibleCharacters(row.label)}</span>
              </button>
            </div>
          )}
        </div>
      )}
    </VirtualList>
  );
}
