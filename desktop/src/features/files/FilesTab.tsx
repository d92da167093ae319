import { FileText } from "lucide-react";
import { useEffect } from "react";
import { useStore } from "zustand";
import {
  TrustNotice,
  useCommands,
  useIntent,
  useTabActive,
  useWorkspace,
  useWorkspaceChanged,
} from "@/frame";
import { useConnection } from "@/rpc";
import { Button, EmptyState, Kbd, showErrorToast, SplitPane } from "@/ui";
import { getWorkspaceFileState, type WorkspaceFileState } from "./workspaceFileState";
import { DocumentView } from "./documents/DocumentView";
import { DocumentTabs } from "./documents/DocumentTabs";
import { openQuickOpen } from "./navigation";
import { SHORTCUTS } from "./shortcuts";
import { normalizePath } from "./paths";
import { SidePanel } from "./SidePanel";
import "./files.css";

export default function FilesTab() {
  const fileState = getWorkspaceFileState(useWorkspace().thread);
  useLiveRefresh(fileState);
  useIntent(
    "openFile",
    (target) => void fileState.documents.open({ ...target, path: normalizePath(target.path) }),
  );
  return (
    <>
      <TrustNotice>You can read and search its files, but not change them.</TrustNotice>
      <SplitPane
        key={fileState.workspaceRef.directory}
        label="the file tree"
        size={272}
        min={230}
        pane={<SidePanel fileState={fileState} />}
      >
        <EditorArea fileState={fileState} />
      </SplitPane>
    </>
  );
}

/** Keeps open files and the tree in sync with the disk. A hidden tab skips reads, and refreshes when shown. */
function useLiveRefresh({ documents, directories }: WorkspaceFileState): void {
  const active = useTabActive();
  const { epoch } = useConnection();
  useWorkspaceChanged(({ paths, git, overflow }) => {
    if (!active) return;
    documents.refresh(overflow ? undefined : paths);
    directories.refresh(overflow ? undefined : paths, git);
  });
  useEffect(() => {
    if (!active) return;
    documents.refresh();
    directories.refresh();
    // The watcher does not report files in ignored directories or behind symlinks.
    const refreshDocuments = () => documents.refresh();
    addEventListener("focus", refreshDocuments);
    return () => removeEventListener("focus", refreshDocuments);
  }, [active, epoch, documents, directories]);
}

function EditorArea({ fileState }: { fileState: WorkspaceFileState }) {
  const { documents, directories } = fileState;
  const { thread } = useWorkspace();
  const { all: documentList, activeId } = useStore(documents.store);
  const activeIndex = documentList.findIndex(({ id }) => id === activeId);
  const activeDocument = documentList[activeIndex];
  const path = activeDocument?.path;
  useEffect(() => void (path && directories.reveal(path)), [path, directories]);

  const switchDocument = (delta: number) =>
    documents.open({ path: documentList.at((activeIndex + delta) % documentList.length)!.path });
  const saveAll = () => Promise.all(documentList.map(({ id }) => documents.save(id)));
  useCommands([
    documentList.length > 1 && {
      group: "Files",
      title: "Next open file",
      keys: SHORTCUTS.next,
      run: () => switchDocument(1),
    },
    documentList.length > 1 && {
      group: "Files",
      title: "Previous open file",
      keys: SHORTCUTS.previous,
      run: () => switchDocument(-1),
    },
    documentList.some(({ draft }) => draft) && { group: "Files", title: "Save all", run: saveAll },
  ]);

  if (!activeDocument) {
    const action = (
      <Button onClick={() => openQuickOpen(thread).catch(showErrorToast)}>
        Go to file <Kbd keys={SHORTCUTS.quickOpen} />
      </Button>
    );
    return (
      <EmptyState icon={FileText} title="No file is open" action={action}>
        Choose one in the tree, or find it by a few letters of its name.
      </EmptyState>
    );
  }
  return (
    <>
      <DocumentTabs fileState={fileState} documents={documentList} active={activeDocument} />
      <DocumentView fileState={fileState} document={activeDocument} />
    </>
  );
}
