import type { AgentHooks } from "@/generated/protocol";

export function needsInstall({ isDetected, state }: AgentHooks): boolean {
  return state === "outdated" || (isDetected && state === "not_installed");
}
