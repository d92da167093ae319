import { useEffect } from "react";
import { invalidateQueries, useNotification } from "@/rpc";
import { useDrafts } from "../comments/drafts";
import { refreshLists } from "./liveQueries";
import type { ChangesStore } from "./store";

/** Shows the viewed marks, comments and drafts that another browser tab or client changes. */
export function useReviewUpdates(threadId: string, store: ChangesStore): void {
  useNotification("thread.updated", (event) => {
    if (event.threadId !== threadId) return;
    const { viewedPath, commentId } = event.payload as { viewedPath?: string; commentId?: string };
    if (viewedPath) void refreshLists(threadId, viewedPath === "." ? undefined : [viewedPath]);
    if (commentId) void invalidateQueries("comment/list", { threadId });
  });

  // A refresh locates the drafts' lines.
  const drafts = useDrafts(threadId);
  useEffect(() => {
    const paths = drafts.filter(({ id }) => !(id in store.getState().draftLocations)).map(({ path }) => path);
    if (paths.length) void refreshLists(threadId, paths);
  }, [threadId, store, drafts]);
}
