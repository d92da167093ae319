import { Circle, CircleCheck, CircleStop, CircleX, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Spinner, type Tone } from "@/ui";
import { type Stage, STAGE_TITLES } from "./stages";

const STATUS_STYLES: Record<Stage["status"], { tone: Tone; icon: ReactNode }> = {
  not_started: { tone: "neutral", icon: <Circle /> },
  running: { tone: "accent", icon: <Spinner /> },
  completed: { tone: "success", icon: <CircleCheck /> },
  partial: { tone: "warning", icon: <TriangleAlert /> },
  failed: { tone: "danger", icon: <CircleX /> },
  stopped: { tone: "neutral", icon: <CircleStop /> },
};

export function StageList({ stages }: { stages: Stage[] }) {
  return (
    <ol className="search-stages" aria-label="Stages" aria-live="polite">
      {stages.map(({ name, status, summary }) => (
        <li key={name} data-tone={STATUS_STYLES[status].tone} data-status={status}>
          <span role="img" aria-label={status.replace("_", " ")}>
            {STATUS_STYLES[status].icon}
          </span>
          <strong>{STAGE_TITLES[name]}</strong>
          <span className="muted small">{summary}</span>
        </li>
      ))}
    </ol>
  );
}
