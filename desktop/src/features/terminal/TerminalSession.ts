import { FitAddon } from "@xterm/addon-fit";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import {
  MAX_TERMINAL_COLUMNS,
  MAX_TERMINAL_ROWS,
  MIN_TERMINAL_COLUMNS,
  MIN_TERMINAL_ROWS,
} from "@/generated/limits";
import type { TerminalInfo, TerminalOutput } from "@/generated/protocol";
import { hasErrorCode, invalidateQueries, rpc } from "@/rpc";
import { copyText, showErrorToast } from "@/ui";
import { matchesShortcut } from "@/ui/shortcuts";
import { createInputQueue } from "./input";
import { addLinks } from "./links";
import { attachedTerminalIds } from "./TerminalBadge";
import { FONT_SIZE, getFontFamily, getTerminalTheme } from "./theme";

/**
 * The flow-control window is 128 KiB, all of which is rendered after Ctrl-C before the prompt appears. Short
 * lines render slowly, so for them this many bytes are left unacknowledged, which shrinks the window to 48 KiB.
 */
const WITHHELD_ACK_BYTES = 80 * 1024;
const SHORT_LINE_BYTES = 16;
/** A third of the 48 KiB window, so that the server never stalls waiting for an ack. */
const MIN_ACK_BYTES = 16 * 1024;
const encoder = new TextEncoder();

export interface TerminalListeners {
  onTitle(title: string): void;
  /** `exitCode` is undefined if the server no longer has the terminal. */
  onExit(exitCode?: number): void;
}

function clampNumber(value: number, min: number, max: number): number {
  return Math.min(max, Math.max(min, value));
}

/** Shows `error`, except for a terminal's exit or a disconnect, which are reported elsewhere. */
function reportError(error: unknown): void {
  if (!hasErrorCode(error, "TERMINAL_NOT_FOUND", "DISCONNECTED")) showErrorToast(error);
}

/** Connects an xterm.js instance to a terminal in the server. */
export class TerminalSession {
  readonly xterm: Terminal;
  readonly #ids: { threadId: string; terminalId: string };
  readonly #fit = new FitAddon();
  readonly #listeners: TerminalListeners;
  readonly #cleanups: (() => void)[];
  /** Receives output. Replaced on each attach, and undefined while detached. */
  #sink: ((data: string) => void) | undefined;
  #attachGeneration = 0;
  #replaying = false;
  #ended = false;

  constructor(element: HTMLElement, info: TerminalInfo, listeners: TerminalListeners) {
    this.#ids = { threadId: info.threadId, terminalId: info.terminalId };
    this.#listeners = listeners;
    this.xterm = new Terminal({
      cols: info.columns,
      rows: info.rows,
      fontFamily: getFontFamily(),
      fontSize: FONT_SIZE,
      lineHeight: 1.1,
      theme: getTerminalTheme(),
      minimumContrastRatio: 4.5,
      scrollback: 10_000,
      macOptionClickForcesSelection: true,
      allowProposedApi: true,
    });
    // Shells treat an emoji as two cells wide; xterm.js does so only with Unicode 11 widths.
    this.xterm.loadAddon(new Unicode11Addon());
    this.xterm.unicode.activeVersion = "11";
    this.xterm.loadAddon(this.#fit);
    this.xterm.open(element);
    addLinks(this.xterm, info);
    this.xterm.attachCustomKeyEventHandler((event) => this.#handleKeyEvent(event));
    this.xterm.onTitleChange(listeners.onTitle);
    const sendInput = createInputQueue(
      (data) => rpc.call("terminal/write", { ...this.#ids, data }),
      reportError,
    );
    // Replayed scrollback may contain terminal queries, whose responses must not reach the shell.
    this.xterm.onData((data) => (this.#replaying && data.startsWith("\x1b")) || sendInput(data));

    const resizeObserver = new ResizeObserver(() => this.#resize());
    resizeObserver.observe(element);
    const reattachIfVisible = () => !document.hidden && !this.#sink && void this.attach();
    document.addEventListener("visibilitychange", reattachIfVisible);
    const isThisTerminal = ({ terminalId }: Pick<TerminalOutput, "terminalId">) =>
      terminalId === info.terminalId;
    this.#cleanups = [
      rpc.on("terminal.output", (output) => isThisTerminal(output) && this.#sink?.(output.data)),
      rpc.on("terminal.exit", (exit) => isThisTerminal(exit) && this.#handleExit(exit.exitCode)),
      rpc.onReconnect(() => void this.attach()),
      () => resizeObserver.disconnect(),
      () => document.removeEventListener("visibilitychange", reattachIfVisible),
    ];
    attachedTerminalIds.add(info.terminalId);
  }

  /** Attaches and replays the scrollback. If `isNew`, queries in it are answered, as the shell may be waiting. */
  async attach(isNew = false): Promise<void> {
    if (this.#ended) return;
    const generation = ++this.#attachGeneration;
    const bufferedOutput: string[] = [];
    try {
      // No output arrives between detach and attach, so everything received follows the scrollback.
      await this.#detach();
      if (generation !== this.#attachGeneration) return;
      this.#sink = (data) => bufferedOutput.push(data);
      const { terminal, scrollback } = await rpc.call("terminal/attach", { ...this.#ids, flowControl: true });
      if (generation !== this.#attachGeneration) return;
      this.xterm.resize(terminal.columns, terminal.rows);
      // `terminal.updated` is not sent while detached.
      if (terminal.url) void invalidateQueries("terminal/list", { threadId: terminal.threadId });
      this.#replaying = !isNew;
      // The reset is sent in-band, so that it is ordered after pending writes.
      this.xterm.write(`\x1bc${scrollback}`, () => {
        this.#replaying = false;
        this.#resize();
      });
      this.#sink = this.#createOutputSink();
      bufferedOutput.forEach(this.#sink);
      if (terminal.exitCode !== null) this.#handleExit(terminal.exitCode);
    } catch (error) {
      if (hasErrorCode(error, "TERMINAL_NOT_FOUND") && generation === this.#attachGeneration)
        this.#handleExit();
      else reportError(error);
    }
  }

  copy(): void {
    if (this.xterm.hasSelection()) void copyText(this.xterm.getSelection());
  }

  dispose(): void {
    this.#attachGeneration++;
    this.#cleanups.forEach((cleanup) => cleanup());
    attachedTerminalIds.delete(this.#ids.terminalId);
    if (!this.#ended) this.#detach().catch(reportError);
    this.xterm.dispose();
  }

  #createOutputSink(): (data: string) => void {
    let pendingBytes = 0;
    let unackedBytes = 0;
    return (data) => {
      const bytes = encoder.encode(data);
      const lineCount = data.split("\n").length;
      const withheldBytes = bytes.length < lineCount * SHORT_LINE_BYTES ? WITHHELD_ACK_BYTES : 0;
      pendingBytes += bytes.length;
      this.xterm.write(bytes, () => {
        pendingBytes -= bytes.length;
        unackedBytes += bytes.length;
        if (unackedBytes - withheldBytes < MIN_ACK_BYTES) return;
        rpc.call("terminal/ack", { ...this.#ids, bytes: unackedBytes - withheldBytes }).catch(reportError);
        unackedBytes = withheldBytes;
      });
      // Browsers throttle hidden pages, so detach instead of applying backpressure to the program.
      if (document.hidden && pendingBytes > 2 * MIN_ACK_BYTES) this.#detach().catch(reportError);
    };
  }

  #detach(): Promise<unknown> {
    this.#sink = undefined;
    return rpc.call("terminal/detach", this.#ids);
  }

  #resize(): void {
    const dimensions = this.#fit.proposeDimensions();
    if (!dimensions?.cols || !dimensions.rows || this.#replaying) return;
    const [columns, rows] = [
      clampNumber(dimensions.cols, MIN_TERMINAL_COLUMNS, MAX_TERMINAL_COLUMNS),
      clampNumber(dimensions.rows, MIN_TERMINAL_ROWS, MAX_TERMINAL_ROWS),
    ];
    if (columns === this.xterm.cols && rows === this.xterm.rows) return;
    this.xterm.resize(columns, rows);
    rpc.call("terminal/resize", { ...this.#ids, columns, rows }).catch(reportError);
  }

  #handleKeyEvent(event: KeyboardEvent): boolean {
    if (matchesShortcut("ctrl+shift+c", event)) {
      event.preventDefault();
      if (event.type === "keydown") this.copy();
      return false;
    }
    // Leaves paste to the browser, which needs no clipboard permission.
    return !matchesShortcut("ctrl+shift+v", event);
  }

  #handleExit(exitCode?: number): void {
    if (this.#ended) return;
    this.#ended = true;
    this.xterm.options.disableStdin = true;
    this.#listeners.onExit(exitCode);
  }
}
