import { showUndoToast } from "@/frame";
import { Button, confirmAction, Dialog, promptText, showDialog, showToast, splitPath } from "@/ui";
import type { WorkspaceFileState } from "../workspaceFileState";
import { parseTypedPath } from "../paths";
import { createFile, writeFile } from "./diskState";
import { type Document, UTF8 } from "./document";
import { pickEncoding } from "./EncodingPicker";
import { mergeVersions, toEditorText, toFileContent } from "./lines";

export async function closeDocument(
  { documents }: WorkspaceFileState,
  { id, path, draft, disk }: Document,
): Promise<void> {
  if (draft) {
    const answer = await showDialog<"save" | "drop">((close) => (
      <Dialog
        title={`Save ${splitPath(path).name}?`}
        role="alertdialog"
        onClose={() => close()}
        footer={
          <>
            <Button onClick={() => close("drop")}>Don’t save</Button>
            <span className="grow" />
            <Button onClick={() => close()}>Cancel</Button>
            <Button autoFocus variant="primary" onClick={() => close("save")}>
              Save
            </Button>
          </>
        }
      >
        It has unsaved text.
        {disk.kind === "missing" && " The file is gone from disk, and saving creates it again."}
      </Dialog>
    ));
    if (!answer) return;
    if (answer === "drop") discardDraft(documents, id);
    else await documents.save(id);
    // A remaining draft means that the save failed. The document's view shows the error.
    if (documents.get(id)?.draft) return documents.open({ path });
  }
  documents.close(id);
}

export function discardDraft(documents: WorkspaceFileState["documents"], id: number): void {
  const { path, draft } = documents.get(id) ?? {};
  if (!path || !draft) return;
  documents.update(id, { draft: undefined });
  async function restoreDraft(path: string) {
    await documents.open({ path });
    const reopened = documents.all.find((document) => document.path === path);
    const replace = { title: "Replace the text that you typed since?", action: "Replace", danger: true };
    if (reopened && (!reopened.draft || (await confirmAction(replace))))
      documents.update(reopened.id, { draft });
  }
  showToast(`Dropped your edits to ${splitPath(path).name}`, {
    action: { label: "Undo", run: () => restoreDraft(path) },
  });
}

/** Three-way merges the changes on disk into the draft. On a conflict, opens the comparison instead. */
export function mergeDiskChanges({ documents }: WorkspaceFileState, { id, draft, disk }: Document): void {
  if (!draft || disk.kind !== "whole") return;
  const text = mergeVersions(toEditorText(draft.base.content), draft.text, disk.text);
  if (text !== undefined) return documents.update(id, { draft: { text, base: disk.version } });
  documents.update(id, { comparing: true });
  showToast("Both changed the same lines. Edit your side, then choose Save mine.", { tone: "warning" });
}

/** Saves the draft over the current version on disk, which the server backs up for undo. */
export async function overwriteDiskVersion(
  { documents, workspaceRef }: WorkspaceFileState,
  { id, path, disk }: Document,
): Promise<void> {
  const undoId = await documents.save(id, disk.kind === "whole" ? disk.version : { sha256: null });
  if (undoId) showUndoToast(`Saved your version of ${splitPath(path).name}`, workspaceRef.threadId, undoId);
}

export async function saveCopy(
  { documents, workspaceRef }: WorkspaceFileState,
  { id, path, draft }: Document,
): Promise<void> {
  if (!draft) return;
  const { encoding, content: original } = draft.base;
  const content = toFileContent(draft.text, original);
  const inputText = await promptText({
    title: "Save your version as a new file",
    label: "Path",
    action: "Save",
    initial: path.replace(/(?<=[^/])(\.[^./]+)?$/, "-mine$1"),
    submit: (text) =>
      createFile(content, { threadId: workspaceRef.threadId, path: parseTypedPath(text), encoding }),
  });
  if (!inputText) return;
  // Another window may have edited the draft while the dialog was open.
  if (documents.get(id)?.draft?.text === draft.text) documents.update(id, { draft: undefined });
  await documents.open({ path: parseTypedPath(inputText) }, encoding);
}

/** Rewrites the file as UTF-8 without a BOM. Its text and line endings are unchanged. */
export async function convertToUtf8(
  { documents, workspaceRef: { threadId } }: WorkspaceFileState,
  { id, path, draft, disk }: Document,
): Promise<void> {
  if (draft || disk.kind !== "whole") return showToast("Save or drop your edits first.", { tone: "warning" });
  const { content, sha256, encoding } = disk.version;
  const params = { threadId, path, expectedSha256: sha256, previousEncoding: encoding };
  const result = await writeFile(content.replace(/^\uFEFF/, ""), params);
  documents.update(id, { disk: result.disk, encoding: UTF8 });
  showUndoToast(`Converted ${splitPath(path).name} to UTF-8`, threadId, result.undoId);
}

export async function reopenWithEncoding(
  { documents, workspaceRef }: WorkspaceFileState,
  document: Document,
): Promise<void> {
  if (document.draft) return showToast("Save or drop your edits first.", { tone: "warning" });
  const encoding = await pickEncoding(workspaceRef.threadId, document);
  if (encoding) await documents.reread(document.id, { encoding });
}

export async function promptGoToLine({ documents }: WorkspaceFileState, { path }: Document): Promise<void> {
  const parsePosition = (text: string) =>
    /^\s*([1-9]\d{0,11})(?::(\d{1,6}))?\s*$/.exec(text.replaceAll(",", ""));
  const inputText = await promptText({
    title: "Go to line",
    label: "Line, or line:column",
    action: "Go",
    async submit(text) {
      if (!parsePosition(text)) throw new Error("Type a line’s number, such as 120 or 120:8.");
    },
  });
  const [, line, column = 1] = parsePosition(inputText ?? "") ?? [];
  if (line) await documents.open({ path, line: Number(line), column: Number(column), isEditorLine: true });
}
