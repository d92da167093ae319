import { type Document, getDisplayedText, getFirstDisplayedLine } from "../documents/document";
import type { DocumentStore } from "../documents/DocumentStore";
import { diffLines } from "../documents/lines";
import { detectLanguageId, editor } from "./monaco";

/** The Monaco model of an open file, with its undo history and view state. */
export class EditorBuffer {
  readonly model: editor.ITextModel;
  viewState: editor.ICodeEditorViewState | null = null;
  #document: Document;
  #text: string;
  #isSyncing = false;

  constructor(documents: DocumentStore, document: Document) {
    this.#document = document;
    this.#text = getDisplayedText(document) ?? "";
    this.model = createModel(this.#text, document.path);
    this.model.onDidChangeContent(() => {
      if (this.#isSyncing) return;
      this.#text = this.model.getValue();
      documents.edit(document.id, this.#text);
    });
    // Syncs immediately, not on render: a key press in between would save old text over a new version.
    const unsubscribe = documents.store.subscribe(() => {
      const current = documents.get(document.id);
      if (current) return this.#syncModel(current);
      unsubscribe();
      buffers.delete(document.id);
      const disposeIfDetached = () => this.model.isAttachedToEditor() || this.model.dispose();
      this.model.onDidChangeAttached(() => setTimeout(disposeIfDetached));
      disposeIfDetached();
    });
  }

  #syncModel(document: Document): void {
    const [text, previous] = [getDisplayedText(document), this.#document];
    if (text === undefined) return;
    this.#document = document;
    if (document.path !== previous.path) editor.setModelLanguage(this.model, detectLanguageId(document.path));
    if (text === this.#text) return;
    this.#isSyncing = true;
    if (
      document.encoding !== previous.encoding ||
      getFirstDisplayedLine(document) !== getFirstDisplayedLine(previous)
    ) {
      this.model.setValue(text);
      this.model.setEOL(editor.EndOfLineSequence.LF);
      this.viewState = null;
    } else {
      replaceText(this.model, text, document.disk.kind !== "part");
    }
    this.#text = text;
    this.#isSyncing = false;
  }
}

const buffers = new Map<number, EditorBuffer>();

export function getBuffer(documents: DocumentStore, id: number): EditorBuffer | undefined {
  const document = documents.get(id);
  if (document && !buffers.has(id)) buffers.set(id, new EditorBuffer(documents, document));
  return buffers.get(id);
}

export function createModel(text: string, path: string): editor.ITextModel {
  const model = editor.createModel(text, detectLanguageId(path));
  model.setEOL(editor.EndOfLineSequence.LF);
  model.updateOptions({
    bracketColorizationOptions: { enabled: false, independentColorPoolPerBracketType: false },
  });
  return model;
}

/** Sets the text of `model` with minimal line edits, which preserves the cursor and the scroll position. */
export function replaceText(model: editor.ITextModel, text: string, undoable: boolean): void {
  const splitLines = (content: string) => content.split(/(?<=\n)/);
  const lines = splitLines(text);
  const edits = diffLines(splitLines(model.getValue()), lines).map(
    ({ oldStart, oldEnd, newStart, newEnd }) => ({
      range: model.validateRange({
        startLineNumber: oldStart + 1,
        startColumn: 1,
        endLineNumber: oldEnd + 1,
        endColumn: 1,
      }),
      text: lines.slice(newStart, newEnd).join(""),
    }),
  );
  const restorers = editor
    .getEditors()
    .flatMap((view) => (view.getModel() === model ? [saveScrollAnchor(view)] : []));
  if (undoable) {
    model.pushStackElement();
    model.pushEditOperations(null, edits, () => null);
    model.pushStackElement();
  } else {
    model.applyEdits(edits);
  }
  for (const restore of restorers) restore();
}

/** Records the top visible line, and returns a function that scrolls it back to the same offset. */
function saveScrollAnchor(view: editor.ICodeEditor): () => void {
  const [visible] = view.getVisibleRanges();
  if (!visible || !view.getScrollTop()) return () => undefined;
  const offset = view.getScrollTop() - view.getTopForLineNumber(visible.startLineNumber);
  const anchor = view.createDecorationsCollection([{ range: visible.collapseToStart(), options: {} }]);
  return () => {
    const line = anchor.getRange(0)?.startLineNumber ?? visible.startLineNumber;
    anchor.clear();
    view.setScrollTop(view.getTopForLineNumber(line) + offset, editor.ScrollType.Immediate);
  };
}
