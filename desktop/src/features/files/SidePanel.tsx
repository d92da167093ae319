import { Ellipsis, FileSearch } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { useIntent, useWorkspace } from "@/frame";
import { IconButton, Menu, SegmentedControl, showErrorToast } from "@/ui";
import type { WorkspaceFileState } from "./workspaceFileState";
import { openQuickOpen, type Panel } from "./navigation";
import { SHORTCUTS } from "./shortcuts";
import { TextSearch } from "./search/TextSearch";
import { FileTree } from "./tree/FileTree";
import { useTree } from "./tree/useTree";

const PANELS = [
  { value: "tree", label: "Tree" },
  { value: "search", label: "Find text" },
] as const;

export function SidePanel({ fileState }: { fileState: WorkspaceFileState }) {
  const { thread } = useWorkspace();
  // A new object per request, so that requesting the visible panel still moves focus to it.
  const [panelRequest, setPanelRequest] = useState<{ panel: Panel }>();
  const panel = panelRequest?.panel ?? "tree";
  const treeElement = useRef<HTMLDivElement>(null);
  const queryElement = useRef<HTMLInputElement>(null);
  useIntent("showFilesPanel", (panel) => setPanelRequest({ panel }));
  useEffect(() => {
    if (panelRequest?.panel === "tree") treeElement.current?.focus({ preventScroll: true });
    if (panelRequest?.panel === "search") {
      queryElement.current?.focus();
      queryElement.current?.select();
    }
  }, [panelRequest]);

  const tree = useTree(fileState);
  const { newFile } = tree;
  return (
    <div className="files-side-panel column grow">
      <div className="toolbar">
        <SegmentedControl
          label="Side panel"
          value={panel}
          options={PANELS}
          onChange={(panel) => setPanelRequest({ panel })}
        />
        <span className="grow" />
        <IconButton
          small
          icon={FileSearch}
          label="Go to file"
          keys={SHORTCUTS.quickOpen}
          onClick={() => openQuickOpen(thread).catch(showErrorToast)}
        />
        {panel === "tree" && (
          <>
            <IconButton
              small
              icon={newFile.icon}
              label="New file"
              disabled={newFile.disabled}
              onClick={() => newFile.run().catch(showErrorToast)}
            />
            <Menu items={tree.menu}>
              <IconButton small icon={Ellipsis} label="Tree actions" />
            </Menu>
          </>
        )}
      </div>
      <div className="files-panels grow">
        <div className="column" inert={panel !== "tree"}>
          <FileTree ref={treeElement} fileState={fileState} tree={tree} />
        </div>
        <div className="column" inert={panel !== "search"}>
          <TextSearch ref={queryElement} fileState={fileState} isVisible={panel === "search"} />
        </div>
      </div>
    </div>
  );
}
