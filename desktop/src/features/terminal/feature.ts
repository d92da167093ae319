import { Play, SquareTerminal } from "lucide-react";
import { type Feature, showTab } from "@/frame";
import { sendIntent } from "@/frame/intents";
import { TerminalBadge } from "./TerminalBadge";

declare module "@/frame/intents" {
  interface Intents {
    newTerminal: { isRunCommand: boolean };
  }
}

function openNewTerminal(isRunCommand: boolean): void {
  showTab("terminal");
  sendIntent("newTerminal", { isRunCommand });
}

export default {
  tab: {
    id: "terminal",
    title: "Terminal",
    icon: SquareTerminal,
    order: 40,
    load: () => import("./TerminalTab"),
    Badge: TerminalBadge,
  },
  commands: (workspace) =>
    workspace
      ? [
          {
            group: "Terminal",
            title: "New terminal",
            icon: SquareTerminal,
            run: () => openNewTerminal(false),
          },
          { group: "Terminal", title: "Run the project", icon: Play, run: () => openNewTerminal(true) },
        ]
      : [],
} satisfies Feature;
