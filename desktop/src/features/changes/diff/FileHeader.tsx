import { ChevronDown, ChevronRight, Ellipsis, FilePen, Undo2 } from "lucide-react";
import { escapeInvisibleCharacters } from "@/diff/LineText";
import type { FileDiff } from "@/generated/protocol";
import { Badge, IconButton, Menu, showErrorToast, splitPath } from "@/ui";
import { createLazyComponent } from "@/ui/lazyComponent";
import { discardChanges } from "../actions";
import { useAnalysis } from "../analysis/state";
import { DiffStat, FileStatusLetter, getFileMenuItems, OptimisticCheckbox } from "../fileControls";
import { getAvailableActions, useReview } from "../model/review";
import { markViewed, openInEditor, setCollapsed } from "../viewActions";

const EditGroupMenu = createLazyComponent(
  async () => (await import("../analysis/EditGroupMenu")).EditGroupMenu,
);

export function FileHeader({ file, collapsed }: { file: FileDiff; collapsed: boolean }) {
  const review = useReview();
  const available = getAvailableActions(review, file);
  const generated = useAnalysis((state) => state.generated?.get(file.path));
  const editGroup = useAnalysis((state) => state.editGroups?.get(file.path));
  const { directory, name } = splitPath(file.path);
  const showsStaging = available.staged && available.staged !== "none" && review.params.scope !== "staged";
  return (
    <div className="changes-header row" role="group" aria-label={file.path}>
      <IconButton
        small
        icon={collapsed ? ChevronRight : ChevronDown}
        label={collapsed ? "Expand file" : "Collapse file"}
        onClick={() => setCollapsed(review, [file], !collapsed)}
      />
      <FileStatusLetter file={file} />
      <h2
        className="changes-path"
        title={file.originalPath ? `${file.originalPath} → ${file.path}` : file.path}
      >
        <span className="truncate muted">
          {file.originalPath && <>{escapeInvisibleCharacters(file.originalPath)} → </>}
          {directory && <>{escapeInvisibleCharacters(directory)}/</>}
        </span>
        <span className="truncate">{escapeInvisibleCharacters(name)}</span>
      </h2>
      <DiffStat {...file} />
      {showsStaging && (
        <Badge tone="success">{available.staged === "all" ? "Staged" : "Partly staged"}</Badge>
      )}
      {file.viewed === "changed" && <Badge tone="accent">Changed since viewed</Badge>}
      {generated && <Badge>{generated === "lock_file" ? "Lock file" : "Generated"}</Badge>}
      <span className="grow" />
      {editGroup && <EditGroupMenu file={file} group={editGroup} />}
      <span className="changes-header-actions">
        {file.newMode && !file.nested && (
          <IconButton
            small
            icon={FilePen}
            label="Open in the editor"
            keys="o"
            onClick={() => openInEditor(file)}
          />
        )}
        {available.discard && (
          <IconButton
            small
            icon={Undo2}
            label="Discard changes"
            keys="d"
            onClick={() => discardChanges(review, [file]).catch(showErrorToast)}
          />
        )}
        <Menu items={getFileMenuItems(review, file)}>
          <IconButton small icon={Ellipsis} label="More actions" />
        </Menu>
      </span>
      <label className="changes-viewed row">
        <OptimisticCheckbox
          label="Viewed"
          state={file.viewed === "yes" ? "all" : "none"}
          onChange={(viewed) => markViewed(review, file, viewed)}
        />
        Viewed
      </label>
    </div>
  );
}
