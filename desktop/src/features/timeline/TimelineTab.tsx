import "./timeline.css";
import { BookmarkPlus, History } from "lucide-react";
import { useEffect, useState } from "react";
import { TrustNotice, useTabActive, useWorkspace } from "@/frame";
import type { Checkpoint } from "@/generated/protocol";
import { useRpcPages } from "@/rpc";
import { Button, EmptyState, ErrorState, Loading, runAction, SplitPane } from "@/ui";
import { HooksOffer } from "../hooks/HooksOffer";
import { CheckpointList } from "./CheckpointList";
import { CheckpointView } from "./CheckpointView";
import { takeCheckpoint } from "./checkpoints";

// Any process on the database can take a checkpoint, and none sends an event for it.
const POLL_INTERVAL_MS = 2000;

export default function TimelineTab() {
  const workspace = useWorkspace();
  const isActive = useTabActive();
  const query = useRpcPages("checkpoint/list", { threadId: workspace.threadId });
  const { data, error, refetch } = query;
  const [selectedCheckpoint, setSelectedCheckpoint] = useState<Checkpoint>();

  useEffect(() => {
    if (!isActive) return;
    const refetchList = () => void refetch({ cancelRefetch: false });
    refetchList();
    const timer = setInterval(refetchList, POLL_INTERVAL_MS);
    return () => clearInterval(timer);
  }, [isActive, refetch]);

  if (error) return <ErrorState error={error} title="The timeline cannot be read" retry={refetch} />;
  if (!data) return <Loading />;

  const checkpoints = data.pages.flatMap((page) => page.checkpoints);
  const checkpoint = selectedCheckpoint ?? checkpoints[0];
  const takeButton = (
    <Button small icon={BookmarkPlus} onClick={() => runAction(() => takeCheckpoint(workspace))}>
      Take a checkpoint
    </Button>
  );
  const listPane = (
    <>
      <div className="toolbar">{takeButton}</div>
      <CheckpointList checkpoints={checkpoints} selectedId={checkpoint?.id} onSelect={setSelectedCheckpoint}>
        {query.hasNextPage && (
          <Button
            small
            variant="ghost"
            busy={query.isFetchingNextPage}
            onClick={() => void query.fetchNextPage()}
          >
            Show earlier checkpoints
          </Button>
        )}
      </CheckpointList>
    </>
  );
  return (
    <>
      <TrustNotice>No checkpoints are taken or restored in it.</TrustNotice>
      <HooksOffer />
      {checkpoint ? (
        <SplitPane label="the timeline" size={260} min={180} max={480} pane={listPane}>
          <CheckpointView key={checkpoint.id} checkpoint={checkpoint} />
        </SplitPane>
      ) : (
        <EmptyState icon={History} title="No checkpoints yet" action={takeButton}>
          Workbench takes one around each Turn, before an agent’s tool calls, and after you edit files. You
          can compare with any of them, and restore it.
        </EmptyState>
      )}
    </>
  );
}
