import type { Feature } from "@/frame";

export default {
  commands: (workspace) =>
    workspace
      ? [
          {
            group: "Thread",
            title: "Compare worktrees",
            run: async () => (await import("./ComparisonDialog")).showComparison(workspace.project),
          },
        ]
      : [],
} satisfies Feature;
