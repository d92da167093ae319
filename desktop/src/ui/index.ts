import "./controls.css";
import "./overlays.css";

export { Badge, Button, IconButton, Kbd, SegmentedControl } from "./controls";
export { confirmAction, Dialog, promptText, showDialog } from "./dialogs";
export { ErrorNotice } from "./ErrorNotice";
export { formatBytes, formatCount, formatRelativeTime, splitPath } from "./format";
export { Link } from "./Link";
export type { MenuItem } from "./menuItem";
export { ContextMenu, Menu } from "./menus";
export { NameList } from "./NameList";
export { usePreference } from "./preferences";
export { SplitPane } from "./SplitPane";
export { EmptyState, ErrorState, Loading, Notice, Spinner } from "./states";
export { copyText, runAction, runWithProgress, showErrorToast, showProgressToast, showToast } from "./toasts";
export type { Tone } from "./tone";
