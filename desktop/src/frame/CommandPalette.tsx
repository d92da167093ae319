import { Command as List } from "cmdk";
import { MessageSquare } from "lucide-react";
import { useState } from "react";
import { Dialog, Kbd } from "@/ui";
import type { Command } from "./feature";
import { useProjects, useThreads } from "./listQueries";
import { selectThread } from "./navigation";

function useThreadCommands(): Command[] {
  const projectNames = new Map(useProjects().data?.map((project) => [project.id, project.displayName]));
  return (useThreads(false).data ?? []).map((thread) => ({
    group: "Switch to",
    title: `${projectNames.get(thread.projectId)} / ${thread.title}`,
    icon: MessageSquare,
    run: () => selectThread(thread),
  }));
}

export function CommandPalette({ commands, close }: { commands: Command[]; close(chosen?: Command): void }) {
  const [query, setQuery] = useState("");
  const words = query.toLowerCase().split(/\s+/);
  const matchesQuery = (text: string) => words.every((word) => text.toLowerCase().includes(word));
  const allCommands = [...commands, ...useThreadCommands()];
  // Title matches rank before matches that need the group name.
  const matchingCommands = new Set([
    ...allCommands.filter(({ title }) => matchesQuery(title)),
    ...allCommands.filter(({ group, title }) => matchesQuery(`${group} ${title}`)),
  ]);
  const groups = new Set([...matchingCommands].map(({ group }) => group));
  return (
    <Dialog title="Commands" size="palette" onClose={() => close()}>
      <List label="Commands" shouldFilter={false} loop vimBindings={false}>
        <List.Input placeholder="Type a command or a Thread’s name" value={query} onValueChange={setQuery} />
        <List.List>
          <List.Empty>No command matches.</List.Empty>
          {[...groups].map((group) => (
            <List.Group key={group} heading={group}>
              {[...matchingCommands]
                .filter((command) => command.group === group)
                .map((command) => (
                  <List.Item
                    key={allCommands.indexOf(command)}
                    value={`${allCommands.indexOf(command)}`}
                    onSelect={() => close(command)}
                  >
                    {command.icon ? <command.icon aria-hidden /> : <span className="lucide" />}
                    <span className="grow truncate">{command.title}</span>
                    {command.keys && <Kbd keys={command.keys} />}
                  </List.Item>
                ))}
            </List.Group>
          ))}
        </List.List>
      </List>
    </Dialog>
  );
}
