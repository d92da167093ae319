import { Telescope } from "lucide-react";
import type { Feature } from "@/frame";

export default {
  tab: {
    id: "search",
    title: "Search",
    icon: Telescope,
    order: 50,
    global: true,
    load: () => import("./SearchTab"),
  },
  openSettings: async () => (await import("./SettingsDialog")).openSettings(),
} satisfies Feature;
