import { MessageSquarePlus, X } from "lucide-react";
import type { FileDiff } from "@/generated/protocol";
import { Button, formatCount, IconButton, runAction } from "@/ui";
import { getSelectionActions, type PartialSelection } from "../actions";
import { startComment } from "../comments/drafts";
import { useReview } from "../model/review";
import { getCommentLine, toLineChoices } from "../model/selection";
import { useChanges } from "../model/store";

export function SelectionButtons({
  file,
  part,
  noun,
}: {
  file: FileDiff;
  part: PartialSelection;
  noun: string;
}) {
  return getSelectionActions(useReview(), file, part).map(({ verb, labelSuffix = "", icon, run }) => (
    <Button
      key={verb}
      small
      variant="ghost"
      icon={icon}
      aria-label={`${verb} ${noun}${labelSuffix}`}
      onClick={() => runAction(run)}
    >
      {verb}
      {labelSuffix}
    </Button>
  ));
}

export const STALE_SELECTION_MESSAGE = "The selected lines have changed or left the diff.";

/** Returns the selection, if any. Its `file` is undefined while its lines are not in `files`. */
export function useSelection(files: readonly FileDiff[]) {
  const selection = useChanges((state) => state.selection);
  if (!selection) return undefined;
  const file = files.find(({ hunks }) => hunks === selection.file.hunks);
  return { file, selection, lines: toLineChoices(selection) };
}

export function SelectionBar({ files }: { files: readonly FileDiff[] }) {
  const review = useReview();
  const selected = useSelection(files);
  if (!selected) return null;
  const { file, selection, lines } = selected;
  return (
    <div className="changes-selection row" role="group" aria-label="Selected lines">
      <strong role="status">
        {!file
          ? STALE_SELECTION_MESSAGE
          : lines.length
            ? formatCount(lines.length, "changed line")
            : formatCount(selection.lines.size, "line")}
        <span className="sr-only">
          , at {selection.head.kind} {selection.head.newLine ?? selection.head.oldLine}:{" "}
          {selection.head.text.slice(0, 200)}
        </span>
      </strong>
      <Button
        small
        variant="ghost"
        icon={MessageSquarePlus}
        onClick={() => startComment(review, selection.file, getCommentLine(selection))}
      >
        Comment
      </Button>
      {file && lines.length > 0 && <SelectionButtons file={file} part={{ lines }} noun="lines" />}
      <IconButton
        small
        icon={X}
        label="Clear the selection"
        keys="escape"
        onClick={() => review.store.setState({ selection: undefined })}
      />
    </div>
  );
}
