import { FolderPlus, Monitor, Moon, PanelLeft, Search, Settings, Sun, Undo2 } from "lucide-react";
import { runAction, showDialog, showErrorToast } from "@/ui";
import { IS_MAC } from "@/ui/shortcuts";
import { getActiveCommands, useCommands } from "./commands";
import type { Command } from "./feature";
import { FEATURES, openSettings, PANE, TABS } from "./featureRegistry";
import { showPane, showSidebar, showTab, useNavigation } from "./navigation";
import { addProject, getProjectActions } from "./projectActions";
import { setThemeChoice } from "./theme";
import { getThreadActions } from "./threadActions";
import { applyUndo } from "./undo";
import type { Workspace } from "./workspace";

export const SHORTCUTS = { palette: "mod+k", sidebar: "mod+b", pane: "mod+j", settings: "mod+," };

export const THEMES = [
  { choice: "system", title: "System", icon: Monitor },
  { choice: "light", title: "Light", icon: Sun },
  { choice: "dark", title: "Dark", icon: Moon },
] as const;

export function openPalette(): void {
  const commands = getActiveCommands().filter(({ run }) => run !== openPalette);
  import("./CommandPalette")
    .then(({ CommandPalette }) =>
      showDialog<Command>((close) => <CommandPalette commands={commands} close={close} />),
    )
    // Deferred until the palette has restored focus, so that the command can move it.
    .then((command) => command && setTimeout(() => runAction(command.run), 10), showErrorToast);
}

export function useFrameCommands(workspace: Workspace | undefined): void {
  const { sidebarOpen, paneOpen } = useNavigation();
  const paletteCommand = { group: "View", title: "Commands", icon: Search, run: openPalette };
  const toCommands = (group: string, actions: ReturnType<typeof getThreadActions>) =>
    actions.map(({ label, icon, run }) => ({ group, title: label, icon, run }));
  useCommands([
    ...FEATURES.flatMap((feature) => feature.commands?.(workspace) ?? []),
    ...TABS.map(({ id, title, icon }, index) => ({
      group: "View",
      title: `Go to ${title}`,
      icon,
      // On a Mac, Alt with a digit types a character such as # or [.
      keys: `${IS_MAC ? "ctrl" : "alt"}+${index + 1}`,
      run: () => showTab(id),
    })),
    { ...paletteCommand, keys: SHORTCUTS.palette },
    { ...paletteCommand, keys: "mod+shift+p" },
    {
      group: "View",
      title: `${sidebarOpen ? "Hide" : "Show"} the sidebar`,
      icon: PanelLeft,
      keys: SHORTCUTS.sidebar,
      run: () => showSidebar(!sidebarOpen),
    },
    PANE && {
      group: "View",
      title: `${paneOpen ? "Hide" : "Show"} ${PANE.title}`,
      icon: PANE.icon,
      keys: SHORTCUTS.pane,
      run: () => showPane(!paneOpen),
    },
    workspace && {
      group: "Thread",
      title: "Undo the last change",
      icon: Undo2,
      run: () => applyUndo(workspace.threadId),
    },
    ...(workspace ? toCommands("Thread", getThreadActions(workspace.thread, workspace.project)) : []),
    { group: "Project", title: "Add a project…", icon: FolderPlus, run: addProject },
    ...(workspace ? toCommands("Project", getProjectActions(workspace.project)) : []),
    openSettings && {
      group: "Preferences",
      title: "Settings",
      icon: Settings,
      keys: SHORTCUTS.settings,
      run: openSettings,
    },
    ...THEMES.map(({ choice, title, icon }) => ({
      group: "Preferences",
      title: `Theme: ${title}`,
      icon,
      run: () => setThemeChoice(choice),
    })),
  ]);
}
