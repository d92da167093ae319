import { CircleStop, Hand } from "lucide-react";
import type { Turn } from "@/generated/protocol";
import { rpc } from "@/rpc";
import { Button, runAction, Spinner } from "@/ui";

/** Renders the state of a terminal agent's active Turn. Workbench can neither answer nor stop that agent. */
export function TerminalTurnProgress({ turn }: { turn: Turn }) {
  const isWaiting = turn.status === "waiting_approval";
  return (
    <div className="row muted">
      {isWaiting ? <Hand aria-hidden /> : <Spinner />}
      <span className="grow">
        {isWaiting ? "Waiting for permission in its terminal" : "Working in a terminal…"}
      </span>
      <Button
        small
        icon={CircleStop}
        title="Takes the final checkpoint and frees the workspace. The agent itself is not stopped."
        busy={Boolean(turn.interruptRequestedAt)}
        onClick={() =>
          runAction(() => rpc.call("turn/interrupt", { threadId: turn.threadId, turnId: turn.id }))
        }
      >
        End Turn
      </Button>
    </div>
  );
}
