import type { LucideIcon } from "lucide-react";
import type { ComponentType } from "react";
import type { Workspace } from "./workspace";

export interface Command {
  title: string;
  /** The palette's heading, such as "Files". */
  group: string;
  icon?: LucideIcon;
  /** The shortcut, such as "mod+shift+f". One without ctrl, mod or alt is ignored in text fields. */
  keys?: string;
  /** Whether holding the shortcut down runs the command repeatedly. */
  repeatable?: boolean;
  /** A rejection is shown as a toast. */
  run(): unknown;
}

export interface View {
  title: string;
  icon: LucideIcon;
  /** Called when the view is first shown. It then stays mounted until another Thread is selected. */
  load(): Promise<{ default: ComponentType }>;
  /** Shown beside the title, also before the view has loaded. */
  Badge?: ComponentType;
}

interface Tab extends View {
  id: string;
  order: number;
  /** The tab needs no Thread, and stays mounted across Threads. It uses `useOptionalWorkspace`. */
  global?: boolean;
}

/**
 * The default export of `features/<name>/feature.ts`. That file is in the entry chunk, so keep its imports
 * small.
 */
export interface Feature {
  tab?: Tab;
  /** The pane beside the tabs. */
  pane?: View;
  /** Returns commands that are always available, even before the view has loaded. */
  commands?(workspace: Workspace | undefined): Command[];
  /** Opens the settings screen, from the sidebar and the palette. */
  openSettings?(): unknown;
}
