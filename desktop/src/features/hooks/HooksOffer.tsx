import { SquareTerminal, X } from "lucide-react";
import { useWorkspace } from "@/frame";
import { useRpc } from "@/rpc";
import { Button, IconButton, Notice, runAction, usePreference } from "@/ui";
import { needsInstall } from "./hookState";

/** Offers to install hooks for each detected agent that lacks them, until the user dismisses it for that agent. */
export function HooksOffer() {
  const { trusted } = useWorkspace();
  const [dismissedAgents, setDismissedAgents] = usePreference<string[]>("hooks.dismissedAgents", []);
  const { data } = useRpc("hooks/status", {}, { enabled: trusted, refetchOnWindowFocus: true });
  const agents = data?.agents.filter(
    (hooks) => needsInstall(hooks) && !dismissedAgents.includes(hooks.agent),
  );
  if (!trusted || !agents?.length) return null;
  const actions = (
    <>
      <Button small onClick={() => runAction(async () => (await import("./HooksDialog")).showHooksDialog())}>
        Set up…
      </Button>
      <IconButton
        small
        icon={X}
        label="Dismiss the offer"
        onClick={() => setDismissedAgents([...dismissedAgents, ...agents.map(({ agent }) => agent)])}
      />
    </>
  );
  return (
    <Notice tone="accent" icon={SquareTerminal} action={actions}>
      Record each prompt of {new Intl.ListFormat("en").format(agents.map(({ title }) => title))}, in any
      terminal.
    </Notice>
  );
}
