import { Bot, ChevronDown, GitCommitHorizontal, GitCompareArrows, PencilLine } from "lucide-react";
import { useCommands, useWorkspace } from "@/frame";
import { useRpc } from "@/rpc";
import { Button, Menu, showDialog } from "@/ui";
import { useReview } from "./model/review";
import { type DiffSource, formatShortRef, UNCOMMITTED } from "./model/source";
import { showSource } from "./model/store";

const ICONS = { uncommitted: PencilLine, base: GitCompareArrows, turn: Bot, commit: GitCommitHorizontal };

export function SourceMenu() {
  const { thread } = useWorkspace();
  const { threadId, store, source } = useReview();
  const turnId = source.kind === "turn" ? source.turnId : "";
  const selectedTurn = useRpc("turn/read", { turnId }, { enabled: !!turnId, staleTime: Infinity }).data?.turn;

  const selectSource = (next: DiffSource) => {
    store.setState({ panel: "files" });
    showSource(store, next);
  };
  async function pickBase() {
    const { BasePicker } = await import("./pickers");
    const base = await showDialog<string>((close) => <BasePicker threadId={threadId} close={close} />);
    if (base) selectSource({ kind: "base", base });
  }
  async function pickTurn() {
    const { TurnPicker } = await import("./pickers");
    const pickedTurnId = await showDialog<string>((close) => (
      <TurnPicker threadId={threadId} close={close} />
    ));
    if (pickedTurnId) selectSource({ kind: "turn", turnId: pickedTurnId });
  }
  const showCommits = () =>
    store.setState({ panel: "commits", historyPath: undefined, listOverlayOpen: true });
  const bases = new Set(
    [thread.baseRef, source.kind === "base" && source.base].filter((base) => typeof base === "string"),
  );
  const menuItems = [
    {
      label: "Uncommitted changes",
      checked: source.kind === "uncommitted",
      run: () => selectSource(UNCOMMITTED),
    },
    ...[...bases].map((base) => ({
      label: `Changes since ${formatShortRef(base)}`,
      checked: source.kind === "base" && source.base === base,
      run: () => selectSource({ kind: "base", base }),
    })),
    { label: "Compare with a branch…", icon: GitCompareArrows, run: pickBase },
    { label: "Show a Turn’s changes…", icon: Bot, run: pickTurn },
    { label: "Browse commits", icon: GitCommitHorizontal, run: showCommits },
  ];
  useCommands(menuItems.map(({ label, run }) => ({ group: "Changes", title: label, run })));

  const title =
    source.kind === "uncommitted"
      ? "Uncommitted"
      : source.kind === "base"
        ? `Since ${formatShortRef(source.base)}`
        : source.kind === "commit"
          ? `Commit ${formatShortRef(source.commit.id)}`
          : `Turn ${selectedTurn?.number ?? ""}`;
  return (
    <Menu align="start" items={menuItems}>
      <Button className="changes-source" icon={ICONS[source.kind]} aria-label={`Showing: ${title}`}>
        <span className="truncate">{title}</span>
        <ChevronDown aria-hidden />
      </Button>
    </Menu>
  );
}
