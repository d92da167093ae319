import { FileDiff } from "lucide-react";
import { type Feature, useWorkspace } from "@/frame";
import { Badge } from "@/ui";
import { useGitStatus } from "./model/liveQueries";

function ChangeCount() {
  const { items, hasMore } = useGitStatus(useWorkspace().threadId);
  return items.length > 0 && <Badge>{`${items.length.toLocaleString("en")}${hasMore ? "+" : ""}`}</Badge>;
}

// This is the initial tab, so its code is preloaded while connecting.
const viewModule = import("./ChangesTab");

export default {
  tab: {
    id: "changes",
    title: "Changes",
    icon: FileDiff,
    order: 10,
    load: () => viewModule,
    Badge: ChangeCount,
  },
} satisfies Feature;
