import type { FileDiff } from "@/generated/protocol";
import { Button, Notice } from "@/ui";
import { createLazyComponent } from "@/ui/lazyComponent";
import { useViewOptions } from "../model/options";
import { getAvailableActions, useReview } from "../model/review";
import { getFileNotes } from "./useBlocks";

const ConflictResolver = createLazyComponent(
  async () => (await import("../conflicts/ConflictResolver")).default,
);

export function FileNotes({ file }: { file: FileDiff }) {
  const isConflicted = getAvailableActions(useReview(), file).resolve;
  const { setHideViewed } = useViewOptions();
  return (
    <>
      <Notice
        tone={isConflicted ? "warning" : "neutral"}
        action={
          file.sinceViewed && (
            <Button small onClick={() => setHideViewed(false)}>
              Show the whole change
            </Button>
          )
        }
      >
        {getFileNotes(file).join(" ")}
      </Notice>
      {isConflicted && <ConflictResolver file={file} />}
    </>
  );
}
