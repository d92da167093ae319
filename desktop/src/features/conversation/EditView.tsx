import { useMemo } from "react";
import { DiffView } from "@/diff/DiffView";
import { computeHunks } from "@/diff/hunks";
import { escapeInvisibleCharacters } from "@/diff/LineText";
import { Badge } from "@/ui";

export interface FileEdit {
  path: string;
  oldText: string | null;
  newText: string;
  firstLine: number;
}

export function EditView({ path, oldText, newText, firstLine }: FileEdit) {
  const hunks = useMemo(() => {
    const toFileLine = (line: number | null) => line && line + firstLine - 1;
    return computeHunks(oldText ?? "", newText)?.map((hunk) => ({
      ...hunk,
      oldStart: hunk.oldStart + firstLine - 1,
      newStart: hunk.newStart + firstLine - 1,
      lines: hunk.lines.map((line) => ({
        ...line,
        oldLine: toFileLine(line.oldLine),
        newLine: toFileLine(line.newLine),
      })),
    }));
  }, [oldText, newText, firstLine]);
  return (
    <>
      <code>
        {escapeInvisibleCharacters(path)} {oldText === null && <Badge tone="success">New</Badge>}
      </code>
      <div className="conversation-edit" tabIndex={0}>
        {hunks ? (
          <DiffView path={path} hunks={hunks} />
        ) : (
          <pre className="output">{escapeInvisibleCharacters(newText)}</pre>
        )}
      </div>
    </>
  );
}
