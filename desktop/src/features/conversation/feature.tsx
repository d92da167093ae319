import { Bot, MessagesSquare } from "lucide-react";
import { type Feature, sendToPrompt, useWorkspace } from "@/frame";
import { Badge, Spinner } from "@/ui";

function ActivityBadge() {
  const { status } = useWorkspace().thread;
  if (status === "waiting") return <Badge tone="warning">Needs you</Badge>;
  return (
    status === "running" && (
      <span className="row" role="img" aria-label="A Turn is running">
        <Spinner />
      </span>
    )
  );
}

export default {
  pane: {
    title: "Conversation",
    icon: MessagesSquare,
    load: () => import("./Conversation"),
    Badge: ActivityBadge,
  },
  commands: (workspace) => [
    ...(workspace
      ? [
          {
            group: "Agents",
            title: "Write a prompt",
            icon: MessagesSquare,
            run: () => sendToPrompt({ text: "" }),
          },
        ]
      : []),
    {
      group: "Agents",
      title: "Set up agents",
      icon: Bot,
      run: async () => (await import("./AgentsDialog")).showAgentsDialog(),
    },
  ],
} satisfies Feature;
