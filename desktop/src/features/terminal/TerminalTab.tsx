import { useQuery } from "@tanstack/react-query";
import { ExternalLink, Play, Plus, SquareTerminal, X } from "lucide-react";
import { useState } from "react";
import { showCommandsDialog } from "@/features/setup/CommandsDialog";
import { requestTrust, TrustNotice, useCommands, useIntent, useWorkspace } from "@/frame";
import type { TerminalInfo } from "@/generated/protocol";
import { hasErrorCode, invalidateQueries, rpc, useNotification, useRpc } from "@/rpc";
import {
  Button,
  confirmAction,
  EmptyState,
  ErrorState,
  IconButton,
  Link,
  Loading,
  Notice,
  showErrorToast,
  splitPath,
} from "@/ui";
import { getSelectedTerminalId, setSelectedTerminalId } from "./selection";
import "./terminal.css";
import { TerminalView } from "./TerminalView";
import { FONT_SIZE, getFontFamily } from "./theme";

interface TerminalEntry {
  info: TerminalInfo;
  number: number;
  isNew: boolean;
  title?: string;
  /** Set once the shell has exited. The entry remains, so that its final output can be read. */
  exitMessage?: string;
}

export default function TerminalTab() {
  const { threadId } = useWorkspace();
  const initialTerminals = useQuery({
    queryKey: ["initial terminals", threadId],
    gcTime: 0,
    async queryFn({ signal }) {
      // xterm.js measures its cell size once, so the font must be loaded first.
      const font = document.fonts.load(`${FONT_SIZE}px ${getFontFamily()}`).catch(() => undefined);
      return (await Promise.all([rpc.call("terminal/list", { threadId }, signal), font]))[0].terminals;
    },
  });
  if (initialTerminals.data) return <Terminals running={initialTerminals.data} />;
  if (!initialTerminals.error) return <Loading />;
  return (
    <ErrorState
      error={initialTerminals.error}
      title="The terminals cannot be listed"
      retry={initialTerminals.refetch}
    />
  );
}

function Terminals({ running }: { running: TerminalInfo[] }) {
  const { threadId, thread, project, trusted } = useWorkspace();
  const [entries, setEntries] = useState<TerminalEntry[]>(() =>
    running.map((info, index) => ({ info, number: index + 1, isNew: false })),
  );
  // A new object per selection, so that reselecting the visible terminal also focuses it.
  const [selection, setSelection] = useState(() => ({ id: getSelectedTerminalId(threadId) }));
  function selectTerminal(id: string): void {
    setSelection({ id });
    setSelectedTerminalId(threadId, id);
  }
  const [starting, setStarting] = useState(false);
  const current = entries.find(({ info }) => info.terminalId === selection.id) ?? entries.at(-1);

  const updateEntry = ({ info }: TerminalEntry, changes: Partial<TerminalEntry>) =>
    setEntries((previous) =>
      previous.map((entry) => (entry.info === info ? { ...entry, ...changes } : entry)),
    );
  const removeEntry = ({ info }: TerminalEntry) =>
    setEntries((previous) => previous.filter((entry) => entry.info !== info));

  const listedTerminals = useRpc("terminal/list", { threadId }).data?.terminals;
  const url = listedTerminals?.find((info) => info.url)?.url;
  useNotification("terminal.updated", () => void invalidateQueries("terminal/list", { threadId }));

  /** Resolves with whether the project has a run command, after asking for one if it has none. */
  async function ensureRunCommand(): Promise<boolean> {
    const { runCommand } = await rpc.call("setup/commands", { projectId: project.id });
    return Boolean(runCommand) || showCommandsDialog(project.id);
  }

  async function createTerminal(isRunCommand: boolean): Promise<void> {
    try {
      if (!(await requestTrust(project)) || (isRunCommand && !(await ensureRunCommand()))) return;
      setStarting(true);
      const { terminal: info } = await rpc.call(isRunCommand ? "run/start" : "terminal/create", { threadId });
      setEntries((previous) => {
        if (previous.some((entry) => entry.info.terminalId === info.terminalId)) return previous;
        const others = previous.filter((entry) => !(isRunCommand && entry.info.command));
        return [...others, { info, number: (previous.at(-1)?.number ?? 0) + 1, isNew: true }];
      });
      selectTerminal(info.terminalId);
      void invalidateQueries("terminal/list", { threadId });
    } catch (error) {
      showErrorToast(error);
    } finally {
      setStarting(false);
    }
  }

  async function closeTerminal(entry: TerminalEntry): Promise<void> {
    const ids = { threadId, terminalId: entry.info.terminalId };
    try {
      const { programs } = entry.exitMessage ? { programs: [] } : await rpc.call("terminal/programs", ids);
      if (programs.length && !(await confirmClose(entry, programs))) return;
      removeEntry(entry);
      setSelection((previous) => ({ ...previous }));
      if (!entry.exitMessage || entry.info.command) await rpc.call("terminal/close", ids);
    } catch (error) {
      if (hasErrorCode(error, "TERMINAL_NOT_FOUND")) removeEntry(entry);
      else showErrorToast(error);
    }
    void invalidateQueries("terminal/list", { threadId });
  }

  function handleExit(entry: TerminalEntry, exitCode?: number): void {
    if (exitCode === 0 && !entry.info.command) removeEntry(entry);
    else updateEntry(entry, { exitMessage: describeExit(entry.info, exitCode) });
    void invalidateQueries("terminal/list", { threadId });
  }

  function switchTerminal(delta: number): void {
    const next = current && entries.at((entries.indexOf(current) + delta) % entries.length);
    if (next) selectTerminal(next.info.terminalId);
  }

  useIntent("newTerminal", ({ isRunCommand }) => void createTerminal(isRunCommand));
  useCommands([
    current && { group: "Terminal", title: "Close the terminal", icon: X, run: () => closeTerminal(current) },
    entries.length > 1 && {
      group: "Terminal",
      title: "Next terminal",
      keys: "alt+pagedown",
      run: () => switchTerminal(1),
    },
    entries.length > 1 && {
      group: "Terminal",
      title: "Previous terminal",
      keys: "alt+pageup",
      run: () => switchTerminal(-1),
    },
  ]);

  const notice = <TrustNotice>A terminal runs code, so it needs trust.</TrustNotice>;
  const isRunning = entries.some(({ info, exitMessage }) => info.command && !exitMessage);
  const runButton = (
    <Button icon={Play} small={Boolean(current)} disabled={starting} onClick={() => createTerminal(true)}>
      Run the project
    </Button>
  );
  if (!current) {
    const action = (
      <>
        <Button
          variant={trusted ? "primary" : "default"}
          icon={Plus}
          busy={starting}
          onClick={() => createTerminal(false)}
        >
          New terminal
        </Button>
        {runButton}
      </>
    );
    return (
      <>
        {notice}
        <EmptyState icon={SquareTerminal} title="No terminal is open" action={action}>
          Your shell starts in <code>{thread.workspacePath}</code>, and keeps running when you reload or go to
          another Thread.
        </EmptyState>
      </>
    );
  }
  return (
    <>
      {notice}
      <div className="toolbar">
        <div className="terminal-tabs" role="group" aria-label="Terminals">
          {entries.map((entry) => {
            const name = getTerminalName(entry);
            return (
              <div key={entry.number} className="terminal-tab" data-ended={entry.exitMessage && true}>
                <button
                  type="button"
                  className="list-item"
                  aria-current={entry === current}
                  onClick={() => selectTerminal(entry.info.terminalId)}
                >
                  <SquareTerminal aria-hidden />
                  {name}
                </button>
                <IconButton
                  small
                  icon={X}
                  label={`Close ${name}`}
                  onClick={() => void closeTerminal(entry)}
                />
              </div>
            );
          })}
        </div>
        <IconButton icon={Plus} label="New terminal" busy={starting} onClick={() => createTerminal(false)} />
        <span className="terminal-title grow truncate muted small">{current.title}</span>
        {!isRunning && runButton}
        {isRunning && url && (
          <Link href={url} className="row">
            <ExternalLink aria-hidden />
            {url}
          </Link>
        )}
      </div>
      {current.exitMessage && (
        <Notice
          tone="warning"
          action={
            <Button
              small
              onClick={() => createTerminal(Boolean(current.info.command)).then(() => removeEntry(current))}
            >
              Start again
            </Button>
          }
        >
          {current.exitMessage}
        </Notice>
      )}
      <div className="terminal-screens grow">
        {entries.map((entry) => (
          <TerminalView
            key={entry.info.terminalId}
            info={entry.info}
            isNew={entry.isNew}
            isVisible={entry === current}
            focusToken={selection}
            listeners={{
              onTitle: (title) => updateEntry(entry, { title }),
              onExit: (exitCode) => handleExit(entry, exitCode),
            }}
          />
        ))}
      </div>
    </>
  );
}

function getTerminalName({ info, number }: TerminalEntry): string {
  return info.command ? "Run" : `${splitPath(info.shell).name} ${number}`;
}

function confirmClose(entry: TerminalEntry, programs: string[]): Promise<boolean> {
  const [verb, pronoun] = programs.length > 1 ? ["are", "them"] : ["is", "it"];
  return confirmAction({
    title: `Close ${getTerminalName(entry)}?`,
    body: `${new Intl.ListFormat("en").format(programs)} ${verb} still running. Closing the terminal ends ${pronoun}.`,
    action: "Close terminal",
    danger: true,
  });
}

function describeExit({ command }: TerminalInfo, exitCode?: number): string {
  const subject = command ? "The run command" : "The shell";
  if (exitCode === undefined) return "This terminal ended while the server was away.";
  return exitCode < 0
    ? `${subject} was ended by signal ${-exitCode}.`
    : `${subject} exited with status ${exitCode}.`;
}
