import { BookmarkPlus, History } from "lucide-react";
import type { Feature } from "@/frame";

export default {
  tab: { id: "timeline", title: "Timeline", icon: History, order: 60, load: () => import("./TimelineTab") },
  commands: (workspace) =>
    workspace
      ? [
          {
            group: "Timeline",
            title: "Take a checkpoint",
            icon: BookmarkPlus,
            run: async () => (await import("./checkpoints")).takeCheckpoint(workspace),
          },
        ]
      : [],
} satisfies Feature;
