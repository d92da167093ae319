// The frame's public API for features. See desktop/README.md.
export { requestNotifications, useMarkAsRead } from "./attention";
export { useCommands } from "./commands";
export type { Command, Feature } from "./feature";
export { openFile, sendToPrompt, showChanges, useIntent } from "./intents";
export { selectProject, selectThread, showTab, useTabActive } from "./navigation";
export { useTheme } from "./theme";
export { requestTrust, TrustNotice } from "./trust";
export { applyUndo, runWithForcePrompt, showUndoToast } from "./undo";
export { useWorkspaceChanged } from "./watch";
export { useOptionalWorkspace, useWorkspace, type Workspace } from "./workspace";
