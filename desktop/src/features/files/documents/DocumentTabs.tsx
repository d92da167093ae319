import { X } from "lucide-react";
import { useEffect, useRef } from "react";
import { ContextMenu, copyText, type MenuItem, showErrorToast, splitPath } from "@/ui";
import type { WorkspaceFileState } from "../workspaceFileState";
import { FileIcon } from "../FileIcon";
import { closeDocument } from "./actions";
import type { Document } from "./document";

export function DocumentTabs({
  fileState,
  documents,
  active,
}: {
  fileState: WorkspaceFileState;
  documents: Document[];
  active: Document;
}) {
  const listRef = useRef<HTMLUListElement>(null);
  useEffect(() => {
    listRef.current?.querySelector("[data-active]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [active.id]);

  function getMenuItems(document: Document): MenuItem[] {
    const closeSaved = (excluded?: Document) => {
      for (const other of documents)
        if (!other.draft && other !== excluded) fileState.documents.close(other.id);
    };
    return [
      { label: "Close", run: () => closeDocument(fileState, document) },
      { label: "Close other saved files", run: () => closeSaved(document) },
      { label: "Close all saved files", run: () => closeSaved() },
      "separator",
      { label: "Copy path", run: () => copyText(document.path) },
    ];
  }

  const names = documents.map(({ path }) => splitPath(path).name);
  return (
    <ul
      ref={listRef}
      className="files-tabs"
      aria-label="Open files"
      onWheel={(event) => event.currentTarget.scrollBy(event.deltaY, 0)}
    >
      {documents.map((document) => {
        const { id, path, draft, disk } = document;
        const { directory, name } = splitPath(path);
        const closeTab = () => closeDocument(fileState, document).catch(showErrorToast);
        return (
          <ContextMenu key={id} items={getMenuItems(document)}>
            <li
              className="files-tab"
              data-active={id === active.id || undefined}
              data-unsaved={draft && true}
              onAuxClick={(event) => event.button === 1 && closeTab()}
            >
              <button
                type="button"
                className="files-tab-name"
                title={path}
                aria-current={id === active.id}
                onClick={() => void fileState.documents.open({ path })}
              >
                <FileIcon name={name} />
                <span className="truncate">{disk.kind === "missing" ? <s>{name}</s> : name}</span>
                {names.indexOf(name) !== names.lastIndexOf(name) && (
                  <span className="muted small truncate">{splitPath(directory).name}</span>
                )}
                {draft && <span className="sr-only">, unsaved</span>}
              </button>
              <button
                type="button"
                className="files-tab-close"
                aria-label={`Close ${name}`}
                onClick={closeTab}
              >
                <X aria-hidden />
              </button>
            </li>
          </ContextMenu>
        );
      })}
    </ul>
  );
}
