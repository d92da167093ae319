import { SquareTerminal } from "lucide-react";
import type { Feature } from "@/frame";

export default {
  commands: () => [
    {
      group: "Agents",
      title: "Record terminal agents",
      icon: SquareTerminal,
      run: async () => (await import("./HooksDialog")).showHooksDialog(),
    },
  ],
} satisfies Feature;
