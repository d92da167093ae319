import { useQuery } from "@tanstack/react-query";
import { Copy, Ellipsis, GitCompare, Languages, ListOrdered, Save, Undo2, WrapText, X } from "lucide-react";
import { useMemo, useState } from "react";
import { useStore } from "zustand";
import { escapeInvisibleCharacters } from "@/diff/LineText";
import { showChanges, useCommands, useWorkspace } from "@/frame";
import {
  Button,
  copyText,
  ErrorState,
  formatBytes,
  IconButton,
  Loading,
  Menu,
  showErrorToast,
  splitPath,
  usePreference,
} from "@/ui";
import { formatShortcut } from "@/ui/shortcuts";
import type { WorkspaceFileState } from "../workspaceFileState";
import { SHORTCUTS } from "../shortcuts";
import { closeDocument, convertToUtf8, discardDraft, promptGoToLine, reopenWithEncoding } from "./actions";
import { type Document, getDisplayedText, hasDiskConflict, UTF8 } from "./document";
import { getEncodingTitle } from "./encodings";
import { describeLineEndings } from "./lines";
import { Notices } from "./Notices";
import { DocumentPlaceholder } from "./DocumentPlaceholder";

interface Props {
  fileState: WorkspaceFileState;
  document: Document;
}

export function DocumentView({ fileState, document }: Props) {
  const { id, path, draft } = document;
  const { trusted } = useWorkspace();
  const [wrap, setWrap] = usePreference("files.wrap", false);
  const [cursor, setCursor] = useState("");
  const isChanged = useStore(fileState.directories.store, ({ changes }) => changes.has(path));
  const hasText = getDisplayedText(document) !== undefined;
  const canConvert = trusted && document.disk.kind === "whole" && document.encoding !== UTF8;
  const editorModule = useQuery({
    queryKey: ["editor module"],
    queryFn: () => import("../editor/Editor"),
    networkMode: "always",
    staleTime: "static",
    gcTime: Infinity,
    structuralSharing: false,
  });

  const saveDocument = () => fileState.documents.save(id);
  const actions = [
    hasText && {
      label: "Go to line…",
      icon: ListOrdered,
      keys: SHORTCUTS.goToLine,
      run: () => promptGoToLine(fileState, document),
    },
    hasText && {
      label: wrap ? "Do not wrap lines" : "Wrap lines",
      icon: WrapText,
      run: () => setWrap(!wrap),
    },
    isChanged && { label: "Show its changes", icon: GitCompare, run: () => showChanges({ path }) },
    { label: "Reopen with encoding…", icon: Languages, run: () => reopenWithEncoding(fileState, document) },
    canConvert && {
      label: "Convert to UTF-8",
      icon: Languages,
      run: () => convertToUtf8(fileState, document),
    },
    { label: "Copy path", icon: Copy, run: () => copyText(path) },
    draft && { label: "Drop unsaved edits", icon: Undo2, run: () => discardDraft(fileState.documents, id) },
    { label: "Close file", icon: X, keys: SHORTCUTS.close, run: () => closeDocument(fileState, document) },
  ].filter((action) => !!action);
  useCommands([
    { group: "Files", title: "Save", icon: Save, keys: SHORTCUTS.save, run: saveDocument },
    ...actions.map(({ label, ...action }) => ({ group: "Files", title: label, ...action })),
  ]);

  const { directory, name } = splitPath(path);
  return (
    <section className="column grow" aria-label={path}>
      <div className="toolbar files-path-bar">
        <h2 className="files-path grow" title={path}>
          {directory && <span className="muted truncate">{escapeInvisibleCharacters(directory)}/</span>}
          <span className="truncate">{escapeInvisibleCharacters(name)}</span>
        </h2>
        {draft && !hasDiskConflict(document) && (
          <Button
            small
            variant="primary"
            title={formatShortcut(SHORTCUTS.save)}
            disabled={!trusted}
            busy={document.saving}
            onClick={saveDocument}
          >
            Save
          </Button>
        )}
        <Menu items={actions}>
          <IconButton small icon={Ellipsis} label="File actions" />
        </Menu>
      </div>
      <Notices fileState={fileState} document={document} />
      {!hasText ? (
        <DocumentPlaceholder fileState={fileState} document={document} />
      ) : editorModule.data ? (
        <editorModule.data.Editor
          documents={fileState.documents}
          document={document}
          wrap={wrap}
          onCursor={setCursor}
        />
      ) : editorModule.error ? (
        <ErrorState
          title="The editor could not be loaded"
          error={editorModule.error}
          retry={() => location.reload()}
        />
      ) : (
        <Loading />
      )}
      {hasText && <StatusBar fileState={fileState} document={document} cursor={cursor} />}
    </section>
  );
}

function StatusBar({ fileState, document, cursor }: Props & { cursor: string }) {
  const { disk, draft, encoding } = document;
  const content = (draft?.base ?? (disk.kind === "whole" ? disk.version : undefined))?.content;
  const lineEndings = useMemo(() => content !== undefined && describeLineEndings(content), [content]);
  return (
    <div className="files-status row small muted">
      <button
        type="button"
        title="Go to line"
        onClick={() => promptGoToLine(fileState, document).catch(showErrorToast)}
      >
        {cursor || "Line 1, column 1"}
      </button>
      <span className="grow" />
      {"byteSize" in disk && <span>{formatBytes(disk.byteSize)}</span>}
      {lineEndings && <span>{lineEndings}</span>}
      <button
        type="button"
        title="Reopen with encoding"
        onClick={() => reopenWithEncoding(fileState, document).catch(showErrorToast)}
      >
        {getEncodingTitle(encoding)}
        {content?.startsWith("\uFEFF") && " with BOM"}
      </button>
    </div>
  );
}
