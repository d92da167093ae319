import { Bot, CircleAlert, CircleSlash, Hand, Plug, RotateCcw, SquareTerminal } from "lucide-react";
import { memo, useState } from "react";
import { sendToPrompt } from "@/frame";
import type { Turn } from "@/generated/protocol";
import { Button, formatCount, Spinner } from "@/ui";
import { TerminalTurnProgress } from "../hooks/TerminalTurnProgress";
import type { TurnRecord } from "./history";
import { EntryView } from "./EntryView";
import { PromptImages } from "./PromptImages";
import { TurnChanges } from "./TurnChanges";

const ENTRY_PAGE_SIZE = 100;
const LONG_PROMPT = /(?:\n[^]*?){8}|[^]{600}/y;
const STOP_REASON_MESSAGES: Record<string, string> = {
  interrupted: "Stopped.",
  cancelled: "The agent cancelled this Turn.",
  client_left: "Stopped: its client went away.",
  server_died: "Stopped: the program that ran it ended unexpectedly.",
  server_stopped: "Stopped: Workbench was closed.",
  trust_withdrawn: "Stopped: the project is no longer trusted.",
  ended_by_user: "Ended by you. The agent was not stopped.",
  next_prompt: "Ended at the next prompt.",
  agent_exited: "Ended: the agent exited.",
  agent_idle: "Ended: the agent stopped without finishing.",
  max_tokens: "The agent ran out of tokens, and may not have finished.",
  max_turn_requests: "The agent reached its limit of steps, and may not have finished.",
  refusal: "The agent refused to go on.",
};

export const TurnView = memo(function TurnView({ record: { turn, entries } }: { record: TurnRecord }) {
  const [limit, setLimit] = useState(ENTRY_PAGE_SIZE);
  const steps = entries.filter(({ item }) => item.kind !== "user_message");
  const hiddenCount = Math.max(0, steps.length - limit);
  // A test run outside any Turn is stored as a Turn that has no prompt.
  const isPrompted = turn.stopReason !== "recorded";
  return (
    <article className="conversation-turn" aria-label={isPrompted ? `Turn ${turn.number}` : "Test run"}>
      {isPrompted && <TurnHeader turn={turn} />}
      {isPrompted && <TurnPrompt turn={turn} />}
      {hiddenCount > 0 && (
        <Button small variant="ghost" onClick={() => setLimit(limit + ENTRY_PAGE_SIZE)}>
          Show earlier steps ({formatCount(hiddenCount, "more", "more")})
        </Button>
      )}
      {steps.slice(hiddenCount).map((entry) => (
        <EntryView key={entry.item.id} entry={entry} />
      ))}
      <TurnOutcome turn={turn} />
      {isPrompted && <TurnChanges turn={turn} />}
    </article>
  );
});

function TurnHeader({ turn }: { turn: Turn }) {
  const [Icon, author] = turn.agent
    ? [Bot, turn.agent]
    : turn.command
      ? [SquareTerminal, "Terminal"]
      : [Plug, "Client"];
  const started = new Date(turn.startedAt ?? "");
  const isToday = started.toDateString() === new Date().toDateString();
  return (
    <header className="row small muted">
      <h2>Turn {turn.number}</h2>
      <span className="row grow conversation-author">
        <Icon aria-hidden />
        <span className="truncate">{author}</span>
      </span>
      <time dateTime={turn.startedAt ?? ""} title={started.toLocaleString()}>
        {started.toLocaleString(undefined, isToday ? { timeStyle: "short" } : { dateStyle: "medium" })}
      </time>
    </header>
  );
}

function TurnPrompt({ turn: { prompt, command, imageIds } }: { turn: Turn }) {
  const [open, setOpen] = useState(false);
  const isLong = prompt.search(LONG_PROMPT) === 0;
  return (
    <div className="conversation-prompt">
      {prompt !== command && <p data-clamped={(isLong && !open) || undefined}>{prompt}</p>}
      {command && <code data-clamped={!open || undefined}>$ {command}</code>}
      <PromptImages imageIds={imageIds} />
      {isLong && (
        <button type="button" className="small" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? "Show less" : "Show all"}
        </button>
      )}
    </div>
  );
}

function TurnOutcome({ turn }: { turn: Turn }) {
  const stopMessage = STOP_REASON_MESSAGES[turn.stopReason ?? ""];
  const progressLabel =
    turn.status === "waiting_approval"
      ? "Waiting for your answer"
      : turn.interruptRequestedAt
        ? "Stopping…"
        : turn.agent
          ? "Working…"
          : "Running…";
  const [cause, ...details] = (turn.errorMessage ?? "This Turn failed.").split("\n");
  // One live region for all states, so that a screen reader announces each change.
  return (
    <div
      role="status"
      className="conversation-outcome"
      data-silent={(turn.status === "completed" && !stopMessage) || undefined}
    >
      {!turn.completedAt && turn.source ? (
        <TerminalTurnProgress turn={turn} />
      ) : !turn.completedAt ? (
        <p className="row muted">
          {turn.status === "waiting_approval" ? <Hand aria-hidden /> : <Spinner />}
          {progressLabel}
        </p>
      ) : turn.status === "failed" ? (
        <div className="conversation-card" data-tone="danger">
          <p className="conversation-card-title">
            <CircleAlert aria-hidden />
            <span>{cause}</span>
          </p>
          {details.length > 0 && (
            <pre className="output" tabIndex={0}>
              {details.join("\n")}
            </pre>
          )}
          {turn.agent && !turn.source && (
            <div className="row wrapping">
              <Button
                small
                icon={RotateCcw}
                onClick={() =>
                  sendToPrompt({
                    text: turn.prompt,
                    submit: true,
                    agent: turn.agent ?? undefined,
                    imageIds: turn.imageIds,
                  })
                }
              >
                Send again
              </Button>
            </div>
          )}
        </div>
      ) : stopMessage ? (
        <p className="row muted">
          <CircleSlash aria-hidden />
          {stopMessage}
        </p>
      ) : (
        "Done."
      )}
    </div>
  );
}
