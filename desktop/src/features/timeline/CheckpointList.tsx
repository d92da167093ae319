import { Bookmark, Bot, History, type LucideIcon, PencilLine, Wrench } from "lucide-react";
import type { KeyboardEvent, ReactNode } from "react";
import type { Checkpoint } from "@/generated/protocol";
import { groupBy } from "@/ui/groupBy";
import { formatCheckpointTime, formatCheckpointTitle } from "./checkpoints";

const REASON_ICONS: Record<Checkpoint["reason"], LucideIcon> = {
  turn_start: Bot,
  turn_end: Bot,
  tool: Wrench,
  edit: PencilLine,
  manual: Bookmark,
  restore: History,
};
const OFFSETS_BY_KEY: Record<string, number> = { ArrowUp: -1, ArrowDown: 1 };

interface CheckpointListProps {
  checkpoints: Checkpoint[];
  selectedId: string | undefined;
  onSelect(checkpoint: Checkpoint): void;
  /** Rendered after the last checkpoint. */
  children: ReactNode;
}

/** Renders `checkpoints` grouped by day. The arrow keys move the selection. */
export function CheckpointList({ checkpoints, selectedId, onSelect, children }: CheckpointListProps) {
  const days = groupBy(checkpoints, (checkpoint) =>
    formatCheckpointTime(checkpoint, { dateStyle: "medium" }),
  );

  function moveSelection(event: KeyboardEvent): void {
    const offset = OFFSETS_BY_KEY[event.key];
    if (!offset) return;
    event.preventDefault();
    const rows = [...event.currentTarget.querySelectorAll<HTMLElement>(".list-item")];
    const nextRow = rows[rows.indexOf(event.target as HTMLElement) + offset];
    nextRow?.focus();
    nextRow?.click();
  }

  return (
    <nav className="timeline-list scroll grow" aria-label="Checkpoints" onKeyDown={moveSelection}>
      {[...days].map(([day, dayCheckpoints]) => (
        <section key={day}>
          <h2 className="small muted">{day}</h2>
          {dayCheckpoints.map((checkpoint) => {
            const Icon = REASON_ICONS[checkpoint.reason];
            const title = formatCheckpointTitle(checkpoint);
            return (
              <button
                key={checkpoint.id}
                type="button"
                className="list-item"
                title={title}
                aria-current={checkpoint.id === selectedId}
                onClick={() => onSelect(checkpoint)}
              >
                <Icon aria-hidden />
                <span className="grow truncate">{title}</span>
                <time className="small muted" dateTime={checkpoint.createdAt}>
                  {formatCheckpointTime(checkpoint, { timeStyle: "medium" })}
                </time>
              </button>
            );
          })}
        </section>
      ))}
      {children}
    </nav>
  );
}
