import { ArrowDown, Hand } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Button, formatCount, showErrorToast } from "@/ui";
import { ApprovalView } from "./ApprovalView";
import type { TurnRecord } from "./history";
import { TurnView } from "./TurnView";

const BOTTOM_THRESHOLD_PX = 40;

interface TurnLogProps {
  records: TurnRecord[];
  hasEarlier?: boolean;
  loadEarlier(): Promise<void>;
}

/** Renders the Turns, and after them the oldest pending Approval, so that later Items cannot push it out of view. */
export function TurnLog({ records, hasEarlier, loadEarlier }: TurnLogProps) {
  const [approval, ...laterApprovals] = records
    .filter(({ turn }) => !turn.completedAt)
    .flatMap(({ entries }) =>
      entries.flatMap(({ approval }) => (approval?.status === "pending" ? approval : [])),
    );
  return (
    <AutoScrollLog
      latestTurnId={records.findLast(({ turn }) => turn.agent)?.turn.id}
      hasApproval={Boolean(approval)}
    >
      {hasEarlier && (
        <Button small variant="ghost" onClick={() => loadEarlier().catch(showErrorToast)}>
          Show earlier Turns
        </Button>
      )}
      {records.map((record) => (
        <TurnView key={record.turn.id} record={record} />
      ))}
      {laterApprovals.length > 0 && (
        <p className="small muted">{formatCount(laterApprovals.length, "more request")} after this one</p>
      )}
      {approval && <ApprovalView key={approval.id} approval={approval} />}
    </AutoScrollLog>
  );
}

/** Auto-scrolls to the bottom as `children` grow, unless the user has scrolled up. */
function AutoScrollLog({
  children,
  latestTurnId,
  hasApproval,
}: {
  children: ReactNode;
  latestTurnId: string | undefined;
  hasApproval: boolean;
}) {
  const scrollRef = useRef<HTMLDivElement>(null);
  const lastScrollTop = useRef(0);
  // The Turn during which the user paused auto-scroll. The next Turn resumes it.
  const [scrollPause, setScrollPause] = useState<{ turnId: string | undefined }>();
  const isPinnedToBottom = !scrollPause || scrollPause.turnId !== latestTurnId;

  useEffect(() => {
    const element = scrollRef.current;
    if (!isPinnedToBottom || !element?.firstElementChild) return;
    const observer = new ResizeObserver(() => element.scrollTo({ top: element.scrollHeight }));
    observer.observe(element);
    observer.observe(element.firstElementChild);
    return () => observer.disconnect();
  }, [isPinnedToBottom]);

  function handleScroll({ scrollTop, scrollHeight, clientHeight }: HTMLElement): void {
    if (scrollHeight - scrollTop - clientHeight < BOTTOM_THRESHOLD_PX) setScrollPause(undefined);
    else if (scrollTop < lastScrollTop.current) setScrollPause({ turnId: latestTurnId });
    lastScrollTop.current = scrollTop;
  }

  return (
    <div className="conversation-log column grow">
      <div
        ref={scrollRef}
        className="scroll grow"
        role="region"
        aria-label="Turns"
        tabIndex={0}
        onScroll={(event) => handleScroll(event.currentTarget)}
        // Expanding a section pauses auto-scroll, so that the section stays in view.
        onClickCapture={({ target }) =>
          (target as Element).closest("[aria-expanded=false]") && setScrollPause({ turnId: latestTurnId })
        }
      >
        <div className="conversation-turns">{children}</div>
      </div>
      {!isPinnedToBottom && (
        <Button
          small
          className="conversation-latest"
          variant={hasApproval ? "primary" : undefined}
          icon={hasApproval ? Hand : ArrowDown}
          onClick={() => setScrollPause(undefined)}
        >
          {hasApproval ? "Answer the request" : "Latest"}
        </Button>
      )}
    </div>
  );
}
