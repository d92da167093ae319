import { CircleStop, Play, Square } from "lucide-react";
import { Button, ErrorNotice, Spinner } from "@/ui";
import { formatCommandLine } from "./format";
import { RunHeader } from "./RunHeader";
import { OutputLog } from "./OutputLog";
import type { Attempt } from "./runs";
import { useNow } from "./useNow";

function ElapsedTime({ since }: { since: number }) {
  return `${Math.max(0, Math.floor((useNow(1000) - since) / 1000))} s`;
}

export function AttemptView({ attempt, start }: { attempt: Attempt; start?(): void }) {
  const { command, state, output } = attempt;
  const running = state === "running";
  return (
    <>
      <RunHeader
        icon={running ? <Spinner /> : <CircleStop className="muted" aria-hidden />}
        title={running ? `Running ${command.label}` : state === "cancelled" ? "Stopped" : "It gave no result"}
        subtitle={
          <>
            {running && (
              <>
                <ElapsedTime since={attempt.startedAt} /> ·{" "}
              </>
            )}
            <code>{formatCommandLine(command)}</code>
          </>
        }
      >
        <Button
          icon={running ? Square : Play}
          disabled={!running && !start}
          onClick={running ? attempt.stop : () => start?.()}
        >
          {running ? "Stop" : "Run again"}
        </Button>
      </RunHeader>
      {state === "refused" && <ErrorNotice error={attempt.error} />}
      <OutputLog text={output} placeholder={running ? "Waiting for output…" : ""} />
    </>
  );
}
