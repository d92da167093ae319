import { Check as Tick, MessageSquare } from "lucide-react";
import { memo, use } from "react";
import type { FileDiff } from "@/generated/protocol";
import { ContextMenu, splitPath } from "@/ui";
import { setStaged } from "../actions";
import { CommentsContext } from "../comments/comments";
import { DiffStat, FileName, FileStatusLetter, getFileMenuItems, OptimisticCheckbox } from "../fileControls";
import { getAvailableActions, useReview } from "../model/review";
import { scrollToFile } from "../model/store";
import { openInEditor } from "../viewActions";

export const FileRow = memo(function FileRow({
  file,
  current,
  tabIndex,
  hideDirectory,
}: {
  file: FileDiff;
  current: boolean;
  tabIndex: number;
  hideDirectory?: boolean;
}) {
  const review = useReview();
  const { staged } = getAvailableActions(review, file);
  const hasUnresolvedComments = use(CommentsContext)
    .get(file.path)
    ?.some(({ resolved }) => !resolved);
  return (
    <ContextMenu items={getFileMenuItems(review, file)}>
      <div className="list-item changes-file" aria-current={current} data-viewed={file.viewed}>
        {staged && (
          <OptimisticCheckbox
            label={`Stage ${file.path}`}
            state={staged}
            tabIndex={tabIndex}
            onChange={(checked) => setStaged(review, [file], checked)}
          />
        )}
        <button
          type="button"
          className="changes-row-button row grow"
          title={file.path}
          tabIndex={tabIndex}
          onClick={() => {
            scrollToFile(review.store, file);
            review.store.setState({ listOverlayOpen: false });
          }}
          onDoubleClick={() => file.newMode && openInEditor(file)}
        >
          <FileName path={hideDirectory ? splitPath(file.path).name : file.path} />
          {hasUnresolvedComments && <MessageSquare role="img" aria-label="Has comments" />}
          {file.viewed === "changed" && (
            <span className="changes-unviewed-indicator" role="img" aria-label="Changed since viewed" />
          )}
          {file.viewed === "yes" ? <Tick role="img" aria-label="Viewed" /> : <DiffStat {...file} />}
          <FileStatusLetter file={file} />
        </button>
      </div>
    </ContextMenu>
  );
});
