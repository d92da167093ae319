import type { FileGrepSkippedResult, SkippedFile } from "@/generated/protocol";
import { formatCount } from "@/ui";

const REASONS: Record<SkippedFile["reason"], string> = {
  unreadable: "unreadable",
  encoding: "not UTF-8",
  binary: "binary",
};

/** Names the files that the search could not read as text. */
export function SkippedFiles({ files, fileCount }: FileGrepSkippedResult) {
  if (!fileCount) return null;
  return (
    <details className="files-skipped muted small">
      <summary>{formatCount(fileCount, "file")} not searched</summary>
      <ul className="scroll" tabIndex={0} aria-label="Files not searched">
        {files.map(({ path, reason }) => (
          <li key={path} className="row">
            <span className="grow truncate" title={path}>
              {path}
            </span>
            {REASONS[reason]}
          </li>
        ))}
        {fileCount > files.length && <li>and {(fileCount - files.length).toLocaleString("en")} more</li>}
      </ul>
    </details>
  );
}
