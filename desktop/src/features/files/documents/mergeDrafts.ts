import { showToast } from "@/ui/toasts";
import type { Draft } from "./document";
import { markDifferences, mergeVersions, toEditorText } from "./lines";

/** Merges the drafts that two windows made of one file before either saw the other's. No text is dropped. */
export function mergeDrafts(ours: Draft, theirs: Draft): Draft {
  if (ours.text === theirs.text) return ours;
  if (ours.base.sha256 === theirs.base.sha256) {
    const text = mergeVersions(toEditorText(ours.base.content), ours.text, theirs.text);
    if (text !== undefined) return { ...ours, text };
  }
  showToast("Another window had different unsaved text for a file. Both versions are marked in it.", {
    tone: "warning",
  });
  return { ...ours, text: markDifferences(ours.text, theirs.text) };
}
