import {
  Archive,
  CircleAlert,
  CircleCheck,
  Ellipsis,
  FolderGit2,
  GitBranch,
  Hand,
  MessageSquare,
  Plus,
  Settings,
  ShieldAlert,
  SunMoon,
} from "lucide-react";
import type { ReactNode } from "react";
import logo from "../../src-tauri/icons/icon.svg";
import type { Project, Thread } from "@/generated/protocol";
import { ContextMenu, ErrorState, IconButton, Menu, showErrorToast, Spinner, usePreference } from "@/ui";
import { createLazyComponent } from "@/ui/lazyComponent";
import { openSettings } from "./featureRegistry";
import { SHORTCUTS, THEMES } from "./frameCommands";
import { useProjects, useThreads } from "./listQueries";
import { selectProject, selectThread, useNavigation } from "./navigation";
import { type Action, addProject, getProjectActions } from "./projectActions";
import { setThemeChoice, useThemeChoice } from "./theme";
import { getThreadActions } from "./threadActions";

const loadFacts = () => import("@/features/attempts/SidebarFacts");
const SidebarFacts = createLazyComponent(async () => (await loadFacts()).SidebarFacts);
const CompareRow = createLazyComponent(async () => (await loadFacts()).CompareRow);

export function Sidebar() {
  const [showArchived, setShowArchived] = usePreference("sidebar.archived", false);
  const themeChoice = useThemeChoice();
  const projects = useProjects();
  const threads = useThreads(showArchived).data ?? [];
  const themes = THEMES.map(({ choice, title }) => ({
    label: title,
    checked: choice === themeChoice,
    run: () => setThemeChoice(choice),
  }));
  return (
    <nav className="sidebar column grow" aria-label="Projects and Threads">
      <div className="sidebar-header row">
        <img src={logo} alt="" width={22} height={22} />
        <strong className="grow">Workbench</strong>
        <IconButton icon={Plus} label="Add a project" onClick={() => addProject().catch(showErrorToast)} />
      </div>
      {projects.error && <ErrorState error={projects.error} retry={projects.refetch} />}
      <ul className="sidebar-list grow scroll">
        {projects.data?.map((project) => (
          <li key={project.id}>
            <ProjectRow project={project} />
            <ThreadList
              project={project}
              threads={threads.filter(({ projectId }) => projectId === project.id)}
            />
          </li>
        ))}
      </ul>
      <div className="sidebar-footer row">
        {openSettings && (
          <IconButton
            icon={Settings}
            label="Settings"
            keys={SHORTCUTS.settings}
            onClick={() => openSettings?.()}
          />
        )}
        <Menu items={themes} align="start">
          <IconButton icon={SunMoon} label="Theme" />
        </Menu>
        <span className="grow" />
        <IconButton
          icon={Archive}
          label="Show archived Threads"
          aria-pressed={showArchived}
          onClick={() => setShowArchived(!showArchived)}
        />
      </div>
    </nav>
  );
}

function ThreadList({ project, threads }: { project: Project; threads: Thread[] }) {
  // Reading a worktree costs a `git status`, so only the selected project's are read.
  const isSelected = useNavigation(({ threadId }) => threads.some(({ id }) => id === threadId));
  const worktreeThreads = threads.filter((thread) => thread.worktreePath && !thread.archivedAt);
  return (
    <ul>
      {threads.map((thread) => (
        <li key={thread.id}>
          <ThreadRow thread={thread} project={project} />
          {isSelected && worktreeThreads.includes(thread) && <SidebarFacts thread={thread} />}
        </li>
      ))}
      {worktreeThreads.length > 1 && (
        <li>
          <CompareRow project={project} />
        </li>
      )}
    </ul>
  );
}

interface SidebarRowProps {
  name: string;
  path: string;
  icon: ReactNode;
  statusIcon?: ReactNode;
  current?: boolean;
  actions: Action[];
  onSelect(): void;
}

function SidebarRow({ name, path, icon, statusIcon, current, actions, onSelect }: SidebarRowProps) {
  return (
    <ContextMenu items={actions}>
      <div className="sidebar-row">
        <button type="button" className="list-item" title={path} aria-current={current} onClick={onSelect}>
          {icon}
          <span className="truncate">{name}</span>
          {statusIcon}
        </button>
        <Menu items={actions} align="start">
          <IconButton small icon={Ellipsis} label={`Actions for ${name}`} />
        </Menu>
      </div>
    </ContextMenu>
  );
}

function ProjectRow({ project }: { project: Project }) {
  return (
    <SidebarRow
      name={project.displayName}
      path={project.canonicalPath}
      icon={<FolderGit2 aria-hidden />}
      statusIcon={
        project.trustState === "untrusted" && (
          <StatusIcon tone="warning" label="Not trusted" icon={<ShieldAlert />} />
        )
      }
      actions={getProjectActions(project)}
      onSelect={() => selectProject(project.id).catch(showErrorToast)}
    />
  );
}

function StatusIcon({ tone, label, icon }: { tone: string; label: string; icon: ReactNode }) {
  return (
    <span className="sidebar-status-icon" data-tone={tone} role="img" aria-label={label} title={label}>
      {icon}
    </span>
  );
}

const STATUS_ICONS: Partial<Record<Thread["status"], ReactNode>> = {
  running: <StatusIcon tone="accent" label="Running" icon={<Spinner />} />,
  waiting: <StatusIcon tone="warning" label="Waiting for you" icon={<Hand />} />,
  failed: <StatusIcon tone="danger" label="The last Turn failed" icon={<CircleAlert />} />,
  archived: <StatusIcon tone="neutral" label="Archived" icon={<Archive />} />,
};
const UNREAD_ICON = <StatusIcon tone="accent" label="Finished, unread" icon={<CircleCheck />} />;

function ThreadRow({ thread, project }: { thread: Thread; project: Project }) {
  return (
    <SidebarRow
      name={thread.title}
      path={thread.workspacePath}
      icon={thread.worktreePath ? <GitBranch aria-hidden /> : <MessageSquare aria-hidden />}
      statusIcon={STATUS_ICONS[thread.status] ?? (thread.isUnread && UNREAD_ICON)}
      current={useNavigation(({ threadId }) => threadId === thread.id)}
      actions={getThreadActions(thread, project)}
      onSelect={() => selectThread(thread)}
    />
  );
}
