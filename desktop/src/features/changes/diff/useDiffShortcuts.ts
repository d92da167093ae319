import type { KeyboardEvent } from "react";
import { type Command, useCommands } from "@/frame";
import type { DiffLine, FileDiff } from "@/generated/protocol";
import { showToast } from "@/ui";
import { getFileActions, getSelectionActions } from "../actions";
import { startComment } from "../comments/drafts";
import { useReview } from "../model/review";
import {
  flattenHunks,
  getCommentLine,
  isChanged,
  selectHunk,
  type Selection,
  selectLine,
} from "../model/selection";
import { scrollToFile, useChanges } from "../model/store";
import { markViewed, openInEditor, setCollapsed } from "../viewActions";
import { STALE_SELECTION_MESSAGE, useSelection } from "./SelectionBar";

/** For this long after the shortcuts' target changes by itself, a key press was probably meant for the old one. */
const REACTION_TIME_MS = 500;

type ReviewCommand = Omit<Command, "group">;

function warnNoAction(reason: string): void {
  showToast(`${reason} Nothing was changed.`, { tone: "warning" });
}

/**
 * Registers the review shortcuts, which act on the selected lines or else the top file. Returns the keydown
 * handler.
 */
export function useDiffShortcuts(
  files: readonly FileDiff[],
  isExpanded: (file: FileDiff) => boolean,
  scrollToLine: (line: DiffLine) => void,
  scrollElement: HTMLElement | null,
) {
  const review = useReview();
  const { store } = review;
  const current = useChanges((state) => state.currentPath);
  const selected = useSelection(files);
  const file = selected?.file ?? files.find(({ path }) => path === current) ?? files[0];
  const fileIndex = file ? files.indexOf(file) : -1;
  const head = selected?.file && selected.selection.head;

  function applySelection(selection: Selection | undefined) {
    if (!selection) return;
    store.setState({ selection });
    scrollToLine(selection.head);
    scrollElement?.focus({ preventScroll: true });
  }

  function moveToFile(delta: number) {
    const next = files[fileIndex + delta];
    if (next) scrollToFile(store, next);
  }

  function moveToHunk(file: FileDiff, delta: 1 | -1) {
    const hunkIndex =
      file.hunks.find(({ lines }) => head && lines.includes(head))?.index ?? (delta > 0 ? -1 : 0);
    const selectionInFile = isExpanded(file) ? selectHunk(file, hunkIndex + delta) : undefined;
    const remainingFiles = delta > 0 ? files.slice(fileIndex + 1) : files.slice(0, fileIndex).reverse();
    const next = remainingFiles.find((other) => isExpanded(other) && other.hunks.length);
    applySelection(selectionInFile ?? (next && selectHunk(next, delta > 0 ? 0 : next.hunks.at(-1)!.index)));
  }

  async function toggleViewed(file: FileDiff) {
    const viewed = file.viewed !== "yes";
    await markViewed(review, file, viewed);
    if (viewed) moveToFile(1);
  }

  function getViewCommands(file: FileDiff): (ReviewCommand | false)[] {
    return [
      { title: "Next file", keys: "j", repeatable: true, run: () => moveToFile(1) },
      { title: "Previous file", keys: "k", repeatable: true, run: () => moveToFile(-1) },
      { title: "Select the next hunk", keys: "n", repeatable: true, run: () => moveToHunk(file, 1) },
      { title: "Select the previous hunk", keys: "p", repeatable: true, run: () => moveToHunk(file, -1) },
      {
        title: `Mark this file as ${file.viewed === "yes" ? "not " : ""}viewed`,
        keys: "v",
        run: () => toggleViewed(file),
      },
      {
        title: `${isExpanded(file) ? "Collapse" : "Expand"} this file`,
        keys: "x",
        run: () => setCollapsed(review, [file], isExpanded(file)),
      },
      !!file.newMode && {
        title: "Open this file in the editor",
        keys: "o",
        run: () => openInEditor(file, head?.newLine),
      },
    ];
  }

  function getCommentCommand(): ReviewCommand | undefined {
    // A stale selection takes a comment too, as the keys after C would otherwise run as shortcuts.
    const target = selected?.selection.file ?? file;
    const line = selected ? getCommentLine(selected.selection) : file?.hunks[0]?.lines.find(isChanged);
    return (
      target &&
      line && { title: "Comment on this line", keys: "c", run: () => startComment(review, target, line) }
    );
  }

  function getGitCommands(): ReviewCommand[] {
    if (selected && !selected.file)
      return Object.entries({ s: "Stage", u: "Unstage", d: "Discard" }).map(([keys, verb]) => ({
        title: `${verb} the selected lines`,
        keys,
        run: () => warnNoAction(STALE_SELECTION_MESSAGE),
      }));
    if (!file || selected?.lines.length === 0) return [];
    if (selected)
      return getSelectionActions(review, file, { lines: selected.lines }).map(
        ({ verb, labelSuffix = "", ...rest }) => ({
          title: `${verb} the selected lines${labelSuffix}`,
          ...rest,
        }),
      );
    return getFileActions(review, file).map(({ label, run, ...rest }) => ({
      title: label,
      ...rest,
      run: () =>
        Date.now() - (store.getState().targetChangedAt ?? 0) < REACTION_TIME_MS
          ? warnNoAction(`The view has just moved to ${file.path}.`)
          : run(),
    }));
  }

  const commands = [...(file ? getViewCommands(file) : []), getCommentCommand(), ...getGitCommands()];
  useCommands(commands.map((command) => command && { group: "Review", ...command }));

  /** Moves the selection with the arrow keys. Without a selection, they scroll as usual. */
  return function handleKeyDown(event: KeyboardEvent) {
    if (event.target !== event.currentTarget) return;
    if (event.key === "Escape") store.setState({ selection: undefined });
    const delta = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!delta || !file || !head) return;
    event.preventDefault();
    const lines = flattenHunks(file.hunks);
    const line = lines[lines.indexOf(head) + delta];
    if (line) applySelection(selectLine(selected?.selection, file, line, event.shiftKey ? "extend" : "only"));
    else if (!event.shiftKey) moveToHunk(file, delta > 0 ? 1 : -1);
  };
}
