import { WebLinksAddon } from "@xterm/addon-web-links";
import type { ILink, Terminal } from "@xterm/xterm";
import { openFile } from "@/frame";
import type { TerminalInfo } from "@/generated/protocol";
import { hasErrorCode, rpc } from "@/rpc";
import { showErrorToast } from "@/ui";
import { formatShortcut } from "@/ui/shortcuts";

const FILE_AND_LINE = /(?<![\w./:@~-])((?:~?\/)?(?:[\w@.-]+\/)*[\w@.-]+\.[a-z]\w*):(\d+)(?::(\d+))?/gi;

/** Makes URLs and `path:line` open on Ctrl-click or Command-click, so that selecting text opens nothing. */
export function addLinks(xterm: Terminal, { threadId, terminalId, workspacePath }: TerminalInfo): void {
  const tooltipHandlers = {
    // An OSC 8 link's text can differ from its URL, so the tooltip shows the URL.
    hover: (_: MouseEvent, target: string) =>
      xterm.element?.setAttribute("title", `${formatShortcut("mod")}-click to open ${target}`),
    leave: () => xterm.element?.removeAttribute("title"),
  };
  const hasLinkModifier = (event: MouseEvent) => event.ctrlKey || event.metaKey;
  const openWebLink = (event: MouseEvent, url: string) =>
    hasLinkModifier(event) && rpc.transport?.openLink(url);
  const openFileLink = (shownPath: string, line: number, column: number) =>
    rpc
      .call("terminal/resolve", { threadId, terminalId, path: shownPath })
      // The output of a shell that has exited stays readable, but its directory is no longer known.
      .catch((error: unknown) => {
        if (!hasErrorCode(error, "TERMINAL_NOT_FOUND")) throw error;
        return { path: shownPath.replace(`${workspacePath}/`, "") };
      })
      .then(({ path }) => openFile({ path, line, column }), showErrorToast);
  xterm.options.linkHandler = { activate: openWebLink, ...tooltipHandlers };
  xterm.loadAddon(new WebLinksAddon(openWebLink, tooltipHandlers));
  xterm.registerLinkProvider({
    provideLinks(y, provide) {
      const row = xterm.buffer.active.getLine(y - 1);
      // One character per cell, so that a string index equals a column.
      const cells = Array.from({ length: xterm.cols }, (_, x) => row?.getCell(x)?.getChars()[0] ?? " ");
      const links: ILink[] = [];
      for (const { 0: text, 1: path = "", 2: line, 3: column, index } of cells
        .join("")
        .matchAll(FILE_AND_LINE)) {
        links.push({
          text,
          range: { start: { x: index + 1, y }, end: { x: index + text.length, y } },
          activate: (event) =>
            hasLinkModifier(event) && void openFileLink(path, Number(line), Number(column ?? 1)),
          ...tooltipHandlers,
        });
      }
      provide(links);
    },
  });
}
