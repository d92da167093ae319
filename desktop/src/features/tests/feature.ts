import { FlaskConical, Play } from "lucide-react";
import { type Feature, showTab } from "@/frame";
import { sendIntent } from "@/frame/intents";
import { TestsBadge } from "./TestsBadge";

declare module "@/frame/intents" {
  interface Intents {
    runTests: null;
  }
}

function runTests(): void {
  showTab("tests");
  sendIntent("runTests", null);
}

export default {
  tab: {
    id: "tests",
    title: "Tests",
    icon: FlaskConical,
    order: 30,
    load: () => import("./TestsTab"),
    Badge: TestsBadge,
  },
  commands: (workspace) =>
    workspace ? [{ group: "Tests", title: "Run tests", icon: Play, run: runTests }] : [],
} satisfies Feature;
