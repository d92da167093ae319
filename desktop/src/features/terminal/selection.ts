// The selected terminal of each Thread. It is in sessionStorage, so it survives a reload and differs by window.
const getStorageKey = (threadId: string) => `workbench.terminal.${threadId}`;

export function getSelectedTerminalId(threadId: string): string | null {
  return sessionStorage.getItem(getStorageKey(threadId));
}

export function setSelectedTerminalId(threadId: string, terminalId: string): void {
  sessionStorage.setItem(getStorageKey(threadId), terminalId);
}
