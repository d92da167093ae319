import { FolderGit2, FolderPlus, PanelLeft, Search } from "lucide-react";
import { Tabs } from "radix-ui";
import type { Thread } from "@/generated/protocol";
import { Button, EmptyState, ErrorState, IconButton, Loading, showErrorToast, SplitPane } from "@/ui";
import { createLazyComponent } from "@/ui/lazyComponent";
import { AttentionMenu } from "./AttentionMenu";
import { PANE, TABS } from "./featureRegistry";
import { openPalette, SHORTCUTS } from "./frameCommands";
import { KeepAliveView } from "./KeepAliveView";
import { showPane, showSidebar, showTab, useNavigation } from "./navigation";
import { addProject } from "./projectActions";
import { useOptionalWorkspace } from "./workspace";

const SyncControls = createLazyComponent<object>(
  async () => (await import("@/features/remotes/SyncControls")).SyncControls,
);

const SetupBanner = createLazyComponent(
  async () => (await import("@/features/setup/SetupBanner")).SetupBanner,
);
const UNFINISHED_SETUP = ["pending", "running", "failed"] as Thread["setupStatus"][];

/**
 * Renders the header, tabs and side pane. `loading` and `error` select the placeholder when there is no
 * workspace.
 */
export function Workbench({ loading, error }: { loading: boolean; error: Error | null }) {
  const workspace = useOptionalWorkspace();
  const { tab: selectedTabId, paneOpen } = useNavigation();
  const activeTab = TABS.find(({ id }) => id === selectedTabId) ?? TABS[0];
  const pane = workspace && PANE && (
    <aside className="views grow" aria-label={PANE.title} data-owns-keys>
      <KeepAliveView key={workspace.threadId} view={PANE} active={paneOpen} />
    </aside>
  );
  return (
    <Tabs.Root className="column grow" value={activeTab?.id} onValueChange={showTab}>
      <Header />
      {workspace && UNFINISHED_SETUP.includes(workspace.thread.setupStatus) && (
        <SetupBanner key={workspace.threadId} />
      )}
      <SplitPane
        label="the side pane"
        side="right"
        size={380}
        min={300}
        collapsed={!pane || !paneOpen}
        pane={pane}
      >
        <main className="views grow">
          {TABS.map((tab) => (
            <Tabs.Content key={tab.id} value={tab.id} forceMount tabIndex={-1} className="tab-panel">
              {tab.global || workspace ? (
                <KeepAliveView
                  key={tab.global ? "" : workspace?.threadId}
                  view={tab}
                  active={tab === activeTab}
                />
              ) : (
                tab === activeTab && <NoThreadPlaceholder loading={loading} error={error} />
              )}
            </Tabs.Content>
          ))}
        </main>
      </SplitPane>
    </Tabs.Root>
  );
}

function Header() {
  const workspace = useOptionalWorkspace();
  const { sidebarOpen, paneOpen } = useNavigation();
  return (
    <header className="header">
      <IconButton
        icon={PanelLeft}
        label={sidebarOpen ? "Hide the sidebar" : "Show the sidebar"}
        keys={SHORTCUTS.sidebar}
        onClick={() => showSidebar(!sidebarOpen)}
      />
      <Tabs.List className="tabs" aria-label="Views">
        {TABS.map(({ id, title, icon: Icon, Badge, global }) => (
          <Tabs.Trigger key={id} value={id} className="tab">
            <Icon aria-hidden />
            {title}
            {Badge && (workspace || global) && <Badge key={workspace?.threadId} />}
          </Tabs.Trigger>
        ))}
      </Tabs.List>
      <h1 className="header-title grow truncate" title={workspace?.thread.workspacePath}>
        {workspace ? (
          <>
            <span className="muted">{workspace.project.displayName} / </span>
            {workspace.thread.title}
          </>
        ) : (
          "Workbench"
        )}
      </h1>
      {workspace && <SyncControls key={workspace.threadId} />}
      <AttentionMenu />
      <IconButton icon={Search} label="Commands" keys={SHORTCUTS.palette} onClick={openPalette} />
      {workspace && PANE && (
        <Button variant="ghost" icon={PANE.icon} aria-pressed={paneOpen} onClick={() => showPane(!paneOpen)}>
          <span className="header-pane-title">{PANE.title}</span>
          {PANE.Badge && <PANE.Badge key={workspace.threadId} />}
        </Button>
      )}
    </header>
  );
}

function NoThreadPlaceholder({ loading, error }: { loading: boolean; error: Error | null }) {
  const addButton = (
    <Button variant="primary" icon={FolderPlus} onClick={() => addProject().catch(showErrorToast)}>
      Add a project
    </Button>
  );
  return (
    <div className="view column">
      {error ? (
        <ErrorState error={error} title="This Thread cannot be opened" />
      ) : loading ? (
        <Loading />
      ) : (
        <EmptyState icon={FolderGit2} title="No project is open" action={addButton}>
          Add a folder to review its changes, run its tests and undo what an agent did.
        </EmptyState>
      )}
    </div>
  );
}
