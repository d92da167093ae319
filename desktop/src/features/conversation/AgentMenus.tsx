import { Bot, ChevronDown, Settings2, SlidersHorizontal, Split } from "lucide-react";
import { useWorkspace } from "@/frame";
import type { AgentInfo } from "@/generated/protocol";
import { Button, Menu } from "@/ui";
import { showAgentsDialog } from "./AgentsDialog";
import type { AgentProfileState } from "./useAgentProfile";

interface AgentMenuProps {
  agents: AgentInfo[];
  selected: string;
  onSelect(name: string): void;
  onTrySeveral(): unknown;
}

export function AgentMenu({ agents, selected, onSelect, onTrySeveral }: AgentMenuProps) {
  const items = agents.map(({ name, problem }) => ({
    label: name,
    hint: problem && "not found",
    checked: name === selected,
    run: () => onSelect(name),
  }));
  const trySeveralItem = { label: "Try several agents…", icon: Split, run: onTrySeveral };
  const setUpItem = { label: "Set up agents…", icon: Settings2, run: showAgentsDialog };
  return (
    <Menu align="start" items={[...items, "separator", trySeveralItem, setUpItem]}>
      <Button small variant="ghost" icon={Bot} aria-label={`Agent: ${selected}`}>
        <span className="truncate">{selected}</span>
        <ChevronDown aria-hidden />
      </Button>
    </Menu>
  );
}

/** Renders a menu for each of the agent's options, or a button that asks the agent for them. */
export function OptionMenus({ profile, isProbing, probe, selectOption }: AgentProfileState) {
  const { trusted } = useWorkspace();
  if (profile === null && trusted)
    return (
      <Button small variant="ghost" icon={SlidersHorizontal} busy={isProbing} onClick={probe}>
        Model and mode
      </Button>
    );
  return profile?.options.map(({ id, name, category, choices, value: startValue }) => {
    const value = profile.selected[id] ?? startValue;
    const valueName = choices.find((choice) => choice.value === value)?.name ?? value;
    const label = `${name}: ${valueName}`;
    const items = choices.map((choice) => ({
      label: choice.name,
      hint: choice.description && (
        <span className="truncate conversation-choice-hint" title={choice.description}>
          {choice.description}
        </span>
      ),
      checked: choice.value === value,
      run: () => selectOption(id, choice.value),
    }));
    return (
      <Menu key={id} align="start" items={items}>
        <Button small variant="ghost" aria-label={label} title={name}>
          <span className="truncate">{category === "model" || category === "mode" ? valueName : label}</span>
          <ChevronDown aria-hidden />
        </Button>
      </Menu>
    );
  });
}
