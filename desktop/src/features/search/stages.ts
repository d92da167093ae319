import type { SearchProgress, StageTrace } from "@/generated/protocol";

export interface Stage {
  name: StageTrace["name"];
  status: StageTrace["status"] | "running" | "stopped";
  summary: string;
}

export const STAGE_TITLES: Record<Stage["name"], string> = {
  parse: "Read the request",
  discovery: "Find candidates",
  evidence: "Read projects",
  analysis: "Weigh evidence",
  report_delivery: "Write the report",
};

export const INITIAL_STAGES = (Object.keys(STAGE_TITLES) as Stage["name"][]).map((name): Stage => ({
  name,
  status: "not_started",
  summary: "",
}));

export function applyProgress(stages: Stage[], { stage: name, status, message }: SearchProgress): Stage[] {
  return stages.map((stage) => (stage.name === name ? { name, status, summary: message } : stage));
}

export function markStopped(stages: Stage[]): Stage[] {
  return stages.map((stage) => (stage.status === "running" ? { ...stage, status: "stopped" } : stage));
}
