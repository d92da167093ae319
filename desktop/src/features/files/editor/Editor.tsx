import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { useStore } from "zustand";
import { useTabActive, useTheme, useWorkspace } from "@/frame";
import { type Document, getFirstDisplayedLine } from "../documents/document";
import type { DocumentStore } from "../documents/DocumentStore";
import { createModel, getBuffer, replaceText } from "./buffers";
import { editor, OPTIONS } from "./monaco";
import { applyTheme } from "./theme";

interface Props {
  documents: DocumentStore;
  document: Document;
  wrap: boolean;
  onCursor(description: string): void;
}

// Monaco clears these on the next option change if they are passed at creation.
const DIFF_ARIA_LABELS: editor.IDiffEditorConstructionOptions = {
  originalAriaLabel: "The text on disk",
  modifiedAriaLabel: "Your text",
};

export function Editor(props: Props) {
  const theme = useTheme();
  useLayoutEffect(() => applyTheme(theme), [theme]);
  const { comparing, disk, id } = props.document;
  return comparing && disk.kind === "whole" ? (
    <DiffEditor key={id} {...props} diskText={disk.text} />
  ) : (
    <TextEditor {...props} />
  );
}

function TextEditor(props: Props) {
  const { documents, document } = props;
  const containerRef = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<editor.IStandaloneCodeEditor>();
  useLayoutEffect(() => {
    const created = editor.create(containerRef.current!, { ...OPTIONS, model: null });
    setView(created);
    // Deferred until the effect below has saved the view state.
    return () => queueMicrotask(() => created.dispose());
  }, []);
  useLayoutEffect(() => {
    const buffer = getBuffer(documents, document.id);
    if (!view || !buffer) return;
    view.setModel(buffer.model);
    view.restoreViewState(buffer.viewState);
    return () => void (buffer.viewState = view.saveViewState());
  }, [view, documents, document.id]);
  useDocument(view, props);
  return <div ref={containerRef} className="files-editor grow" />;
}

function DiffEditor({ diskText, ...props }: Props & { diskText: string }) {
  const { documents, document } = props;
  const containerRef = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<editor.IStandaloneDiffEditor>();
  useLayoutEffect(() => {
    const modified = getBuffer(documents, document.id)?.model;
    if (!modified) return;
    const created = editor.createDiffEditor(containerRef.current!, {
      ...OPTIONS,
      diffWordWrap: "on",
      ignoreTrimWhitespace: false,
      renderOverviewRuler: false,
      // The margin holds the arrows that apply a change from the disk.
      glyphMargin: true,
      renderGutterMenu: false,
      lineDecorationsWidth: 18,
      enableSplitViewResizing: false,
      useInlineViewWhenSpaceIsLimited: false,
    });
    const original = createModel(diskText, document.path);
    // An explicit view model: Monaco disposes of its own too late, while a diff is still being computed.
    const comparison = created.createViewModel({ original, modified });
    created.setModel(comparison);
    created.updateOptions(DIFF_ARIA_LABELS);
    created.revealFirstDiff();
    setView(created);
    return () => {
      created.setModel(null);
      comparison.dispose();
      created.dispose();
      original.dispose();
    };
    // eslint-disable-next-line react-hooks/exhaustive-deps -- the next effect applies changes to `diskText`
  }, [documents, document.id]);
  useEffect(() => {
    const original = view?.getModel()?.original;
    if (original) replaceText(original, diskText, false);
  }, [view, diskText]);
  useDocument(view?.getModifiedEditor(), props);
  return (
    <>
      <div className="files-diff-labels small muted">
        <span>On disk</span>
        <span>Yours, which you can edit</span>
      </div>
      <div ref={containerRef} className="files-editor grow" />
    </>
  );
}

/** Syncs the editor's options with `document`, reports the cursor, and moves to a pending `OpenTarget`. */
function useDocument(view: editor.ICodeEditor | undefined, { documents, document, wrap, onCursor }: Props) {
  const { id, path, draft, disk } = document;
  const { trusted } = useWorkspace();
  const isLarge = !draft && disk.kind === "part";
  const lineOffset = getFirstDisplayedLine(document) - 1;
  useLayoutEffect(() => {
    view?.updateOptions({
      ariaLabel: `Text of ${path}`,
      readOnly: isLarge || !trusted,
      readOnlyMessage: {
        value: isLarge ? "This file is too large to edit here." : "Trust the project to edit.",
      },
      wordWrap: wrap ? "on" : "off",
      lineNumbers: lineOffset ? (line) => String(line + lineOffset) : "on",
      lineNumbersMinChars: lineOffset ? String(lineOffset).length + 2 : 5,
    });
  }, [view, path, isLarge, trusted, wrap, lineOffset]);

  const reportCursor = useEffectEvent(() => {
    const { lineNumber = 1, column = 1 } = view?.getPosition() ?? {};
    onCursor(`Line ${(lineNumber + lineOffset).toLocaleString("en")}, column ${column}`);
  });
  useEffect(() => {
    reportCursor();
    const subscription = view?.onDidChangeCursorPosition(() => reportCursor());
    return () => subscription?.dispose();
  }, [view, id, lineOffset]);

  const active = useTabActive();
  const target = useStore(documents.store, (state) => state.target);
  useEffect(() => {
    if (!view || !active || target?.path !== path) return;
    documents.store.setState({ target: undefined });
    const { line, column = 1, length = 0, focus = true } = target;
    if (line) {
      const lineNumber = Math.min(line - lineOffset, view.getModel()?.getLineCount() ?? 1);
      const range = {
        startLineNumber: lineNumber,
        startColumn: column,
        endLineNumber: lineNumber,
        endColumn: column + length,
      };
      view.layout();
      view.setSelection(range);
      view.revealRangeInCenterIfOutsideViewport(range, editor.ScrollType.Immediate);
    }
    if (focus) view.focus();
  }, [view, active, target, path, lineOffset, documents]);
}
