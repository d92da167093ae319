import type { TurnChangesResult, TurnFile } from "@/generated/protocol";
import { FileName, FileStatusLetter } from "../changes/fileControls";

const REASONS = {
  ignored: "ignored",
  too_large: "too large",
  repository: "a repository",
  unreadable: "unreadable",
};

export function FileLabel({ file }: { file: TurnFile }) {
  return (
    <>
      <FileStatusLetter file={file} />
      <FileName path={file.path} />
    </>
  );
}

export function NotCapturedNote({
  changes: { notCaptured, notCapturedCount },
}: {
  changes: TurnChangesResult;
}) {
  if (!notCapturedCount) return null;
  const labels = notCaptured
    .slice(0, 3)
    .map(({ path, reason, status }) => `${path} (${REASONS[reason]}, ${status})`);
  const remainingCount = notCapturedCount - labels.length;
  return (
    <p className="small muted conversation-uncaptured">
      Changed but not captured: {labels.join(", ")}
      {remainingCount > 0 && ` and ${remainingCount} more`}.
    </p>
  );
}
