// Words the server's errors, whose own messages name methods, params and ids, in the terms on the screen.
import { SETTING_FIELDS } from "@/features/search/settingFields";
import type { ErrorReason, ServerWaiting, SettingState } from "@/generated/protocol";
import { rpc } from "@/rpc";
import { type ErrorAction, type FailureCode, RpcFailure } from "@/rpc/errors";
import { formatBytes, formatCount } from "@/ui";
import { sendIntent } from "./intents";
import { showConversation, showPane } from "./navigation";
import { restoreThread } from "./threadActions";
import { requestTrust } from "./trust";

/** The fields of `details`. Each reason has only those that it uses below. */
interface Details {
  reason?: ErrorReason;
  agent: string;
  cause: string;
  causes: string[];
  checkedOut: string;
  expected: string;
  filter: string;
  kind: string;
  limitBytes: number;
  name: SettingState["name"];
  operation: string;
  overwritable: boolean;
  path: string;
  pathCount?: number;
  paths: string[];
  projectId: string;
  ref: string;
  remote: string;
  requirement: string;
  retentionDays: number;
  threadId: string;
  threadTitle: string;
  workspacePath: string;
}

type Wording = string | [message: string, action: ErrorAction];

async function fetchThread(threadId: string) {
  return (await rpc.call("thread/read", { threadId })).thread;
}

function createTrustAction(projectId: string): ErrorAction {
  return {
    label: "Trust…",
    run: async () => requestTrust((await rpc.call("project/read", { projectId })).project),
  };
}

function showAgentSetup(): void {
  showPane();
  sendIntent("setUpAgents", {});
}

function formatPaths({ paths, pathCount = paths.length }: Details): string {
  return pathCount > 1 ? `${paths[0]} and ${formatCount(pathCount - 1, "other file")}` : `${paths[0]}`;
}

const BY_REASON: Record<ErrorReason, (details: Details) => Wording> = {
  agent_not_configured: ({ agent }) => [
    `The agent ${agent} is no longer set up.`,
    { label: "Set up agents…", run: showAgentSetup },
  ],
  backup_too_large: (details) => `There is too much in ${formatPaths(details)} to keep for undo.`,
  branch_diverged: ({ ref }) => `This branch and ${ref} have diverged. Merge or rebase instead.`,
  branch_mismatch: ({ checkedOut, expected }) =>
    `The project has ${checkedOut} checked out, not ${expected}. Switch back, or merge into ${checkedOut}.`,
  change_interrupted: () =>
    "This change was interrupted, so its effects cannot be told from later work. Undoing restores the " +
    "branch and files as they were before it, and keeps the present ones in the undo history.",
  comment_missing: () => "This comment has been deleted.",
  commit_adds_secret: () => "The commit would add a secret, so nothing was committed.",
  conflict_has_edits: ({ path }) =>
    `${path} has been edited, and taking a side would drop that. Stage it to keep the edits.`,
  conflict_markers_staged: (details) => `Conflict markers are staged in ${formatPaths(details)}.`,
  conflicts_remain: (details) => `Resolve the conflicts in ${formatPaths(details)} first.`,
  directory_exists: ({ path }) => `${path} already exists. Choose another folder.`,
  filter_hides_content: (details) =>
    `The diff does not show all that changed in ${formatPaths(details)}: ${details.filter} hides some of it. ` +
    (details.overwritable
      ? "Discarding removes that too, and Undo brings it back."
      : "Discarding these lines would lose it. Select other lines or the whole file."),
  filter_rejects_selection: (details) =>
    `With only these lines changed, ${formatPaths(details)} would not be valid for ${details.filter}. ` +
    "Select other lines or the whole file.",
  filter_unconverted_blob: (details) =>
    `${formatPaths(details)} would still be listed as changed, having been committed without ` +
    `${details.filter}. Discarding removes your edits all the same, and Undo brings them back.`,
  invalid_params: ({ causes }) => `That input cannot be used. ${causes.join(". ")}.`,
  invalid_setting: ({ name, requirement }) => `${SETTING_FIELDS[name].title} must be ${requirement}.`,
  merge_conflict: (details) =>
    `Both sides changed ${details.paths.length > 0 ? formatPaths(details) : "the same directory"}, so nothing ` +
    "was merged. Update the worktree, resolve the conflict there, and merge again.",
  mixed_staging: ({ path }) => `${path} has both staged and unstaged changes. Unstage it first.`,
  move_into_itself: ({ path }) => `${path} cannot be moved into itself.`,
  no_checkpoint: ({ retentionDays }) =>
    `This Turn has no checkpoint. Turns in a trusted project get one, which is kept for up to ${retentionDays} days.`,
  nothing_to_undo: ({ retentionDays }) =>
    `There is nothing to undo. Changes are kept for up to ${retentionDays} days.`,
  operation_in_progress: ({ operation }) => `A ${operation} is in progress. Continue or abort it first.`,
  path_is_directory: ({ path }) => `${path} names a folder. Remove the final slash to name a file.`,
  path_outside_workspace: ({ path }) => `${path} must not start with “/” or go through “..”.`,
  project_command_missing: ({ projectId, kind }) => [
    `This project has no ${kind} command.`,
    {
      label: "Set it…",
      run: async () => (await import("@/features/setup/CommandsDialog")).showCommandsDialog(projectId),
    },
  ],
  project_replaced: ({ projectId }) => [
    "This folder no longer holds the repository that you trusted, so nothing in it is changed or run.",
    createTrustAction(projectId),
  ],
  project_untrusted: ({ projectId }) => [
    "This project is not trusted, so nothing in it is changed or run.",
    createTrustAction(projectId),
  ],
  prompt_too_large: ({ limitBytes }) =>
    `The prompt is over ${formatBytes(limitBytes)}. Save the text in a file, and mention it with @.`,
  push_behind: () => "The remote has commits that this branch lacks. Pull them first.",
  push_has_secrets: () => "These commits add what looks like a secret.",
  push_rejected: ({ cause }) => `The push was rejected: ${cause}.`,
  push_rewritten: () => "This branch was rewritten, so a push removes commits from the remote.",
  ref_changed: ({ ref }) =>
    `${ref.replace(/^refs\/((heads|tags)\/)?/, "")} has changed since, so nothing was changed.`,
  remote_authentication: ({ remote }) =>
    `Logging in to ${remote} failed. Store your credentials in a git credential helper or the SSH agent.`,
  remote_connection: ({ remote }) => `The connection to ${remote} failed.`,
  remote_host_key: ({ remote }) =>
    `The SSH host key of ${remote} is unknown or changed. Check it in a terminal.`,
  run_command_active: ({ threadId }) => [
    "The run command was started elsewhere, and is still running.",
    { label: "Stop it", run: () => rpc.call("run/stop", { threadId }) },
  ],
  setup_failed: ({ threadId, cause }) => [
    `Setup failed. ${cause}`,
    { label: "Retry setup", run: () => rpc.call("setup/run", { threadId }) },
  ],
  test_command_missing: () => "This test command is no longer in the project.",
  thread_archived: ({ threadId }) => [
    "This Thread is archived.",
    { label: "Restore Thread", run: () => restoreThread({ id: threadId }) },
  ],
  thread_has_worktree: ({ threadId, threadTitle }) => [
    `${threadTitle} still has a worktree. Remove that first.`,
    {
      label: "Remove the worktree…",
      run: async () => (await import("./worktrees")).removeWorktree(await fetchThread(threadId)),
    },
  ],
  turn_active: ({ threadId }) => [
    "A Turn is running here. Wait for it to end, or stop it.",
    { label: "Show the Turn", run: async () => showConversation(await fetchThread(threadId)) },
  ],
  whole_file_only: ({ path }) => `${path} can only be changed as a whole.`,
  workspace_missing: ({ workspacePath }) =>
    `The folder ${workspacePath} was deleted or moved. Put it back, or add the project at its new path.`,
  worktree_missing: () => "This Thread no longer has a worktree.",
};

const BY_CODE: Partial<Record<FailureCode, string>> = {
  PROJECT_NOT_FOUND: "This project has been removed.",
  THREAD_NOT_FOUND: "This Thread has been deleted.",
  TURN_NOT_FOUND: "This Turn has been deleted.",
  TERMINAL_NOT_FOUND: "This terminal has been closed.",
  APPROVAL_NOT_FOUND: "This request has been deleted.",
  APPROVAL_EXPIRED: "This request no longer waits for an answer.",
};

/** Returns `failure` with the Inspector's message and action. Any other error keeps the server's message. */
export function translateError(failure: RpcFailure): RpcFailure {
  const details = failure.details as unknown as Details;
  // A newer server, as over ssh, may send a reason that is not listed.
  const wording = (details.reason && BY_REASON[details.reason]?.(details)) ?? BY_CODE[failure.code];
  if (!wording) return failure;
  const [message, action] = typeof wording === "string" ? [wording] : wording;
  return new RpcFailure(failure.code, message, failure.details, action);
}

export function formatWaitingMessage({ message, holderMethod }: ServerWaiting): string {
  return holderMethod ? message.replace(holderMethod, "another change") : message;
}
