import { useEffect, useState } from "react";
import type { TurnSnapshot } from "@/generated/protocol";
import { rpc, subscribeToThread } from "@/rpc";
import { applyEvent, createTurnRecord, type TurnRecord } from "./history";

const TURN_PAGE_SIZE = 15;

interface TurnHistory {
  /** Oldest first. Undefined while loading. */
  records?: TurnRecord[];
  hasEarlier?: boolean;
  error?: unknown;
}

async function readTurn(turnId: string, signal?: AbortSignal): Promise<TurnRecord> {
  let page = await rpc.call("turn/read", { turnId }, signal);
  const pages: [TurnSnapshot, ...TurnSnapshot[]] = [page];
  while (page.nextAfter) {
    page = await rpc.call("turn/read", { turnId, after: page.nextAfter }, signal);
    pages.push(page);
  }
  return createTurnRecord(pages);
}

async function readTurns(threadId: string, offset: number, signal?: AbortSignal) {
  const page = await rpc.call("turn/list", { threadId, offset, limit: TURN_PAGE_SIZE }, signal);
  const records = await Promise.all(page.turns.toReversed().map(({ id }) => readTurn(id, signal)));
  return { records, hasEarlier: page.nextOffset !== null, sequence: page.sequence };
}

/** Loads the latest Turns of `threadId`, and applies its events to them. */
export function useTurnHistory(threadId: string) {
  const [history, setHistory] = useState<TurnHistory>({});
  const [retryCount, setRetryCount] = useState(0);

  useEffect(() => {
    const controller = new AbortController();
    readTurns(threadId, 0, controller.signal).then(
      ({ sequence, ...loaded }) => {
        if (controller.signal.aborted) return;
        setHistory(loaded);
        const unsubscribe = subscribeToThread(
          rpc,
          threadId,
          (events) =>
            setHistory((previous) => ({
              ...previous,
              records: events.reduce(applyEvent, previous.records ?? []),
            })),
          sequence,
        );
        controller.signal.addEventListener("abort", unsubscribe);
      },
      (error: unknown) => controller.signal.aborted || setHistory({ error }),
    );
    return () => controller.abort();
  }, [threadId, retryCount]);

  async function loadEarlier(): Promise<void> {
    const earlier = await readTurns(threadId, history.records?.length ?? 0);
    setHistory(({ records = [] }) => {
      const firstOrdinal = records[0]?.turn.ordinal ?? Infinity;
      const added = earlier.records.filter(({ turn }) => turn.ordinal < firstOrdinal);
      return { records: [...added, ...records], hasEarlier: earlier.hasEarlier };
    });
  }

  return { ...history, loadEarlier, retry: () => setRetryCount(retryCount + 1) };
}
