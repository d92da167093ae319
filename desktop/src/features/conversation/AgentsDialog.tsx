import { showDialog } from "@/ui";

export async function showAgentsDialog(): Promise<unknown> {
  const { AgentSettings } = await import("./AgentSettings");
  return showDialog((close) => <AgentSettings close={close} />);
}
