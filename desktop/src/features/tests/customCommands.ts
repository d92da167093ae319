import type { Project } from "@/generated/protocol";
import { invalidateQueries, rpc } from "@/rpc";
import { promptText } from "@/ui";

type CommandSetting = { id?: string } | null;
type CommandsUpdater = (commands: CommandSetting[]) => CommandSetting[];

/**
 * Applies `update` to the project's test commands. Rereads the settings first, as `project/update` replaces them
 * all.
 */
async function updateCommands({ id: projectId }: Project, update: CommandsUpdater): Promise<void> {
  const { settings } = (await rpc.call("project/read", { projectId })).project;
  const testCommands = update(Array.isArray(settings.testCommands) ? settings.testCommands : []);
  await rpc.call("project/update", { projectId, settings: { ...settings, testCommands } });
  await invalidateQueries("test/discover");
}

export function addCommand(project: Project): Promise<string | undefined> {
  return promptText({
    title: "Add a test command",
    label: "Command",
    action: "Add",
    placeholder: "make check",
    body: "It runs with sh in the workspace. It is kept in Workbench, and not in the repository.",
    submit(text) {
      const added = { id: text.trim().slice(0, 100), argv: ["sh", "-c", text] };
      return updateCommands(project, (commands) => [
        ...commands.filter((command) => command?.id !== added.id),
        added,
      ]);
    },
  });
}

export function removeCommand(project: Project, id: string): Promise<void> {
  return updateCommands(project, (commands) => commands.filter((command) => command?.id !== id));
}
