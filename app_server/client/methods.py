"""Written by `make generate` from the `@method` declarations. Do not edit."""

import protocol.agent
import protocol.analysis
import protocol.attempt
import protocol.base
import protocol.branch
import protocol.checkpoint
import protocol.commit
import protocol.conflict
import protocol.doctor
import protocol.draft
import protocol.event
import protocol.file
import protocol.findings
import protocol.git
import protocol.hook
import protocol.lifecycle
import protocol.move_delete
import protocol.navigation
import protocol.patch
import protocol.project
import protocol.remote
import protocol.revert
import protocol.review
import protocol.search
import protocol.settings
import protocol.setup
import protocol.terminal
import protocol.testing
import protocol.thread
import protocol.transfer
import protocol.turn
import protocol.undo
import protocol.watch
import protocol.worktree
from app_server.client.connection import ClientConnection
from app_server.client.remote import RemoteMethod


class Methods(ClientConnection):
    initialize = RemoteMethod(
        "initialize",
        protocol.lifecycle.InitializeParams,
        protocol.lifecycle.InitializeResult,
    )
    shutdown = RemoteMethod(
        "shutdown",
        protocol.base.NoParams,
        protocol.base.Accepted,
    )
    agent_configure = RemoteMethod(
        "agent/configure",
        protocol.agent.AgentConfigureParams,
        protocol.agent.AgentProfileResult,
    )
    agent_list = RemoteMethod(
        "agent/list",
        protocol.base.NoParams,
        protocol.agent.AgentListResult,
    )
    agent_probe = RemoteMethod(
        "agent/probe",
        protocol.agent.AgentParams,
        protocol.agent.AgentProfileResult,
    )
    agent_read = RemoteMethod(
        "agent/read",
        protocol.agent.AgentParams,
        protocol.agent.AgentProfileResult,
    )
    approval_respond = RemoteMethod(
        "approval/respond",
        protocol.turn.ApprovalRespondParams,
        protocol.turn.ApprovalResult,
    )
    attempt_compare = RemoteMethod(
        "attempt/compare",
        protocol.attempt.AttemptCompareParams,
        protocol.attempt.AttemptCompareResult,
    )
    attempt_diff = RemoteMethod(
        "attempt/diff",
        protocol.attempt.AttemptDiffParams,
        protocol.attempt.AttemptDiffResult,
    )
    attempt_keep = RemoteMethod(
        "attempt/keep",
        protocol.attempt.AttemptKeepParams,
        protocol.attempt.AttemptKeepResult,
    )
    attempt_start = RemoteMethod(
        "attempt/start",
        protocol.attempt.AttemptStartParams,
        protocol.attempt.AttemptStartResult,
    )
    checkpoint_create = RemoteMethod(
        "checkpoint/create",
        protocol.checkpoint.CheckpointCreateParams,
        protocol.checkpoint.CheckpointResult,
    )
    checkpoint_list = RemoteMethod(
        "checkpoint/list",
        protocol.checkpoint.CheckpointListParams,
        protocol.checkpoint.CheckpointListResult,
    )
    checkpoint_refs_restore = RemoteMethod(
        "checkpoint/refs/restore",
        protocol.checkpoint.CheckpointRefsRestoreParams,
        protocol.revert.TurnRefsRestoreResult,
    )
    checkpoint_restore = RemoteMethod(
        "checkpoint/restore",
        protocol.checkpoint.CheckpointRestoreParams,
        protocol.checkpoint.CheckpointRestoreResult,
    )
    comment_add = RemoteMethod(
        "comment/add",
        protocol.review.CommentAddParams,
        protocol.review.CommentResult,
    )
    comment_delete = RemoteMethod(
        "comment/delete",
        protocol.review.CommentParams,
        protocol.base.Accepted,
    )
    comment_list = RemoteMethod(
        "comment/list",
        protocol.review.CommentListParams,
        protocol.review.CommentListResult,
    )
    comment_update = RemoteMethod(
        "comment/update",
        protocol.review.CommentUpdateParams,
        protocol.review.CommentResult,
    )
    draft_list = RemoteMethod(
        "draft/list",
        protocol.draft.DraftListParams,
        protocol.draft.DraftListResult,
    )
    draft_read = RemoteMethod(
        "draft/read",
        protocol.draft.DraftReadParams,
        protocol.draft.DraftReadResult,
    )
    draft_write = RemoteMethod(
        "draft/write",
        protocol.draft.DraftWriteParams,
        protocol.draft.DraftWriteResult,
    )
    event_replay = RemoteMethod(
        "event/replay",
        protocol.event.EventReplayParams,
        protocol.event.EventReplayResult,
    )
    file_delete = RemoteMethod(
        "file/delete",
        protocol.move_delete.FileDeleteParams,
        protocol.move_delete.FileChangeResult,
    )
    file_encoding = RemoteMethod(
        "file/encoding",
        protocol.navigation.FileEncodingParams,
        protocol.navigation.FileEncodingResult,
    )
    file_find = RemoteMethod(
        "file/find",
        protocol.navigation.FileFindParams,
        protocol.navigation.FileFindResult,
    )
    file_grep = RemoteMethod(
        "file/grep",
        protocol.navigation.FileGrepParams,
        protocol.navigation.FileGrepResult,
    )
    file_grep_skipped = RemoteMethod(
        "file/grepSkipped",
        protocol.navigation.FileGrepSkippedParams,
        protocol.navigation.FileGrepSkippedResult,
    )
    file_list = RemoteMethod(
        "file/list",
        protocol.file.FileListParams,
        protocol.file.FileListResult,
    )
    file_locate = RemoteMethod(
        "file/locate",
        protocol.navigation.FileLocateParams,
        protocol.navigation.FileLocateResult,
    )
    file_mkdir = RemoteMethod(
        "file/mkdir",
        protocol.move_delete.FileMkdirParams,
        protocol.move_delete.FileChangeResult,
    )
    file_move = RemoteMethod(
        "file/move",
        protocol.move_delete.FileMoveParams,
        protocol.move_delete.FileChangeResult,
    )
    file_read = RemoteMethod(
        "file/read",
        protocol.file.FileReadParams,
        protocol.file.FileReadResult,
    )
    file_read_all = RemoteMethod(
        "file/readAll",
        protocol.file.FileReadAllParams,
        protocol.file.FileReadAllResult,
    )
    file_write = RemoteMethod(
        "file/write",
        protocol.file.FileWriteParams,
        protocol.file.FileWriteResult,
    )
    finding_dismiss = RemoteMethod(
        "finding/dismiss",
        protocol.findings.FindingDismissParams,
        protocol.base.Accepted,
    )
    finding_export = RemoteMethod(
        "finding/export",
        protocol.findings.FindingExportParams,
        protocol.findings.FindingExportResult,
    )
    git_abort = RemoteMethod(
        "git/abort",
        protocol.branch.BranchChangeParams,
        protocol.branch.BranchChangeResult,
    )
    git_bulk = RemoteMethod(
        "git/bulk",
        protocol.git.GitBulkParams,
        protocol.undo.Undoable,
    )
    git_commit = RemoteMethod(
        "git/commit",
        protocol.commit.GitCommitParams,
        protocol.commit.GitCommitResult,
    )
    git_commit_message = RemoteMethod(
        "git/commitMessage",
        protocol.base.ThreadParams,
        protocol.commit.GitCommitMessageResult,
    )
    git_conflicts = RemoteMethod(
        "git/conflicts",
        protocol.conflict.GitConflictsParams,
        protocol.conflict.GitConflictsResult,
    )
    git_continue = RemoteMethod(
        "git/continue",
        protocol.branch.GitContinueParams,
        protocol.branch.BranchChangeResult,
    )
    git_diff = RemoteMethod(
        "git/diff",
        protocol.git.GitDiffParams,
        protocol.git.GitDiffResult,
    )
    git_discard = RemoteMethod(
        "git/discard",
        protocol.git.GitDiscardParams,
        protocol.git.GitDiscardResult,
    )
    git_fetch = RemoteMethod(
        "git/fetch",
        protocol.remote.GitFetchParams,
        protocol.remote.GitFetchResult,
    )
    git_log = RemoteMethod(
        "git/log",
        protocol.commit.GitLogParams,
        protocol.commit.GitLogResult,
    )
    git_patch = RemoteMethod(
        "git/patch",
        protocol.patch.GitPatchParams,
        protocol.patch.GitPatchResult,
    )
    git_pull = RemoteMethod(
        "git/pull",
        protocol.remote.GitPullParams,
        protocol.branch.BranchChangeResult,
    )
    git_push = RemoteMethod(
        "git/push",
        protocol.remote.GitPushParams,
        protocol.remote.GitPushResult,
    )
    git_refs = RemoteMethod(
        "git/refs",
        protocol.base.ThreadParams,
        protocol.commit.GitRefsResult,
    )
    git_resolve = RemoteMethod(
        "git/resolve",
        protocol.conflict.GitResolveParams,
        protocol.conflict.GitResolveResult,
    )
    git_show = RemoteMethod(
        "git/show",
        protocol.commit.GitShowParams,
        protocol.file.FileReadResult,
    )
    git_stage = RemoteMethod(
        "git/stage",
        protocol.git.SelectionParams,
        protocol.undo.Undoable,
    )
    git_status = RemoteMethod(
        "git/status",
        protocol.git.GitStatusParams,
        protocol.git.GitStatusResult,
    )
    git_switch = RemoteMethod(
        "git/switch",
        protocol.branch.GitSwitchParams,
        protocol.branch.BranchChangeResult,
    )
    git_sync_status = RemoteMethod(
        "git/syncStatus",
        protocol.base.ThreadParams,
        protocol.remote.GitSyncStatusResult,
    )
    git_unstage = RemoteMethod(
        "git/unstage",
        protocol.git.SelectionParams,
        protocol.undo.Undoable,
    )
    git_worktree_create = RemoteMethod(
        "git/worktree/create",
        protocol.worktree.WorktreeCreateParams,
        protocol.worktree.WorktreeResult,
    )
    git_worktree_merge = RemoteMethod(
        "git/worktree/merge",
        protocol.worktree.WorktreeMergeParams,
        protocol.worktree.WorktreeMergeResult,
    )
    git_worktree_remove = RemoteMethod(
        "git/worktree/remove",
        protocol.worktree.WorktreeRemoveParams,
        protocol.worktree.WorktreeResult,
    )
    git_worktree_update = RemoteMethod(
        "git/worktree/update",
        protocol.branch.WorktreeUpdateParams,
        protocol.branch.BranchChangeResult,
    )
    hook_report = RemoteMethod(
        "hook/report",
        protocol.hook.HookReportParams,
        protocol.hook.HookReportResult,
    )
    hooks_install = RemoteMethod(
        "hooks/install",
        protocol.hook.HooksParams,
        protocol.hook.HooksResult,
    )
    hooks_status = RemoteMethod(
        "hooks/status",
        protocol.hook.HooksParams,
        protocol.hook.HooksResult,
    )
    hooks_uninstall = RemoteMethod(
        "hooks/uninstall",
        protocol.hook.HooksParams,
        protocol.hook.HooksResult,
    )
    image_add = RemoteMethod(
        "image/add",
        protocol.agent.ImageAddParams,
        protocol.agent.ImageAddResult,
    )
    image_read = RemoteMethod(
        "image/read",
        protocol.agent.ImageReadParams,
        protocol.agent.PromptImage,
    )
    project_add = RemoteMethod(
        "project/add",
        protocol.project.ProjectAddParams,
        protocol.project.ProjectResult,
    )
    project_clone = RemoteMethod(
        "project/clone",
        protocol.project.ProjectCloneParams,
        protocol.thread.WorkspaceOpenResult,
    )
    project_list = RemoteMethod(
        "project/list",
        protocol.project.ProjectListParams,
        protocol.project.ProjectListResult,
    )
    project_read = RemoteMethod(
        "project/read",
        protocol.project.ProjectParams,
        protocol.project.ProjectResult,
    )
    project_remove = RemoteMethod(
        "project/remove",
        protocol.project.ProjectParams,
        protocol.project.ProjectRemoveResult,
    )
    project_update = RemoteMethod(
        "project/update",
        protocol.project.ProjectUpdateParams,
        protocol.project.ProjectResult,
    )
    pull_request_create = RemoteMethod(
        "pullRequest/create",
        protocol.remote.PullRequestCreateParams,
        protocol.remote.PullRequestCreateResult,
    )
    pull_request_draft = RemoteMethod(
        "pullRequest/draft",
        protocol.remote.PullRequestDraftParams,
        protocol.remote.PullRequestDraftResult,
    )
    pull_request_read = RemoteMethod(
        "pullRequest/read",
        protocol.base.ThreadParams,
        protocol.remote.PullRequestReadResult,
    )
    queue_add = RemoteMethod(
        "queue/add",
        protocol.agent.QueueAddParams,
        protocol.agent.QueueResult,
    )
    queue_list = RemoteMethod(
        "queue/list",
        protocol.base.ThreadParams,
        protocol.agent.QueueResult,
    )
    queue_remove = RemoteMethod(
        "queue/remove",
        protocol.agent.QueueRemoveParams,
        protocol.base.Accepted,
    )
    queue_resume = RemoteMethod(
        "queue/resume",
        protocol.base.ThreadParams,
        protocol.agent.QueueResult,
    )
    review_analyze = RemoteMethod(
        "review/analyze",
        protocol.analysis.ReviewAnalyzeParams,
        protocol.analysis.ReviewAnalyzeResult,
    )
    review_check = RemoteMethod(
        "review/check",
        protocol.findings.ReviewCheckParams,
        protocol.findings.ReviewCheckResult,
    )
    review_export = RemoteMethod(
        "review/export",
        protocol.review.ReviewExportParams,
        protocol.review.ReviewExportResult,
    )
    review_locate = RemoteMethod(
        "review/locate",
        protocol.review.ReviewLocateParams,
        protocol.review.ReviewLocateResult,
    )
    review_mark = RemoteMethod(
        "review/mark",
        protocol.review.ReviewMarkParams,
        protocol.base.Accepted,
    )
    run_start = RemoteMethod(
        "run/start",
        protocol.terminal.TerminalCreateParams,
        protocol.terminal.TerminalResult,
    )
    run_stop = RemoteMethod(
        "run/stop",
        protocol.base.ThreadParams,
        protocol.base.Accepted,
    )
    search_list = RemoteMethod(
        "search/list",
        protocol.search.SearchListParams,
        protocol.search.SearchListResult,
    )
    search_run = RemoteMethod(
        "search/run",
        protocol.search.SearchRunParams,
        protocol.search.SearchReport,
    )
    server_doctor = RemoteMethod(
        "server/doctor",
        protocol.base.NoParams,
        protocol.doctor.DoctorResult,
    )
    settings_read = RemoteMethod(
        "settings/read",
        protocol.settings.SettingsReadParams,
        protocol.settings.SettingsResult,
    )
    settings_update = RemoteMethod(
        "settings/update",
        protocol.settings.SettingsUpdateParams,
        protocol.settings.SettingsResult,
    )
    setup_commands = RemoteMethod(
        "setup/commands",
        protocol.project.ProjectParams,
        protocol.setup.SetupCommandsResult,
    )
    setup_configure = RemoteMethod(
        "setup/configure",
        protocol.setup.SetupConfigureParams,
        protocol.project.ProjectResult,
    )
    setup_read = RemoteMethod(
        "setup/read",
        protocol.setup.SetupReadParams,
        protocol.setup.SetupState,
    )
    setup_run = RemoteMethod(
        "setup/run",
        protocol.base.ThreadParams,
        protocol.setup.SetupState,
    )
    setup_skip = RemoteMethod(
        "setup/skip",
        protocol.base.ThreadParams,
        protocol.setup.SetupState,
    )
    terminal_ack = RemoteMethod(
        "terminal/ack",
        protocol.terminal.TerminalAckParams,
        protocol.base.Accepted,
    )
    terminal_attach = RemoteMethod(
        "terminal/attach",
        protocol.terminal.TerminalAttachParams,
        protocol.terminal.TerminalAttachResult,
    )
    terminal_close = RemoteMethod(
        "terminal/close",
        protocol.terminal.TerminalParams,
        protocol.base.Accepted,
    )
    terminal_create = RemoteMethod(
        "terminal/create",
        protocol.terminal.TerminalCreateParams,
        protocol.terminal.TerminalResult,
    )
    terminal_detach = RemoteMethod(
        "terminal/detach",
        protocol.terminal.TerminalParams,
        protocol.base.Accepted,
    )
    terminal_list = RemoteMethod(
        "terminal/list",
        protocol.base.ThreadParams,
        protocol.terminal.TerminalListResult,
    )
    terminal_programs = RemoteMethod(
        "terminal/programs",
        protocol.terminal.TerminalParams,
        protocol.terminal.TerminalProgramsResult,
    )
    terminal_resize = RemoteMethod(
        "terminal/resize",
        protocol.terminal.TerminalResizeParams,
        protocol.terminal.TerminalResult,
    )
    terminal_resolve = RemoteMethod(
        "terminal/resolve",
        protocol.terminal.TerminalResolveParams,
        protocol.terminal.TerminalResolveResult,
    )
    terminal_write = RemoteMethod(
        "terminal/write",
        protocol.terminal.TerminalWriteParams,
        protocol.terminal.TerminalWriteResult,
    )
    test_compare = RemoteMethod(
        "test/compare",
        protocol.testing.TestCompareParams,
        protocol.testing.TestCompareResult,
    )
    test_discover = RemoteMethod(
        "test/discover",
        protocol.base.ThreadParams,
        protocol.testing.TestDiscoverResult,
    )
    test_export = RemoteMethod(
        "test/export",
        protocol.testing.TestReadParams,
        protocol.testing.TestExportResult,
    )
    test_follow = RemoteMethod(
        "test/follow",
        protocol.testing.TestFollowParams,
        protocol.testing.TestRunResult,
    )
    test_history = RemoteMethod(
        "test/history",
        protocol.testing.TestHistoryParams,
        protocol.testing.TestHistoryResult,
    )
    test_read = RemoteMethod(
        "test/read",
        protocol.testing.TestReadParams,
        protocol.testing.TestRunResult,
    )
    test_results = RemoteMethod(
        "test/results",
        protocol.testing.TestResultsParams,
        protocol.testing.TestPage,
    )
    test_run = RemoteMethod(
        "test/run",
        protocol.testing.TestRunParams,
        protocol.testing.TestRunResult,
    )
    test_state = RemoteMethod(
        "test/state",
        protocol.base.ThreadParams,
        protocol.testing.TestStateResult,
    )
    thread_acknowledge = RemoteMethod(
        "thread/acknowledge",
        protocol.base.ThreadParams,
        protocol.thread.ThreadResult,
    )
    thread_archive = RemoteMethod(
        "thread/archive",
        protocol.base.ThreadParams,
        protocol.thread.ThreadResult,
    )
    thread_attention = RemoteMethod(
        "thread/attention",
        protocol.thread.ThreadAttentionParams,
        protocol.thread.ThreadAttentionResult,
    )
    thread_delete = RemoteMethod(
        "thread/delete",
        protocol.base.ThreadParams,
        protocol.thread.ThreadDeleteResult,
    )
    thread_fork = RemoteMethod(
        "thread/fork",
        protocol.thread.ThreadForkParams,
        protocol.thread.ThreadResult,
    )
    thread_list = RemoteMethod(
        "thread/list",
        protocol.thread.ThreadListParams,
        protocol.thread.ThreadListResult,
    )
    thread_read = RemoteMethod(
        "thread/read",
        protocol.base.ThreadParams,
        protocol.thread.ThreadResult,
    )
    thread_rename = RemoteMethod(
        "thread/rename",
        protocol.thread.ThreadRenameParams,
        protocol.thread.ThreadResult,
    )
    thread_resume = RemoteMethod(
        "thread/resume",
        protocol.thread.ThreadResumeParams,
        protocol.thread.ThreadResult,
    )
    thread_start = RemoteMethod(
        "thread/start",
        protocol.thread.ThreadStartParams,
        protocol.thread.ThreadResult,
    )
    transfer_close = RemoteMethod(
        "transfer/close",
        protocol.transfer.TransferParams,
        protocol.base.Accepted,
    )
    transfer_read = RemoteMethod(
        "transfer/read",
        protocol.transfer.TransferReadParams,
        protocol.transfer.TransferReadResult,
    )
    transfer_write = RemoteMethod(
        "transfer/write",
        protocol.transfer.TransferWriteParams,
        protocol.base.Accepted,
    )
    turn_changes = RemoteMethod(
        "turn/changes",
        protocol.turn.TurnChangesParams,
        protocol.turn.TurnChangesResult,
    )
    turn_complete = RemoteMethod(
        "turn/complete",
        protocol.turn.TurnCompleteParams,
        protocol.turn.TurnResult,
    )
    turn_interrupt = RemoteMethod(
        "turn/interrupt",
        protocol.turn.TurnParams,
        protocol.turn.TurnInterruptResult,
    )
    turn_list = RemoteMethod(
        "turn/list",
        protocol.turn.TurnListParams,
        protocol.turn.TurnListResult,
    )
    turn_read = RemoteMethod(
        "turn/read",
        protocol.turn.TurnReadParams,
        protocol.turn.TurnSnapshot,
    )
    turn_refs_restore = RemoteMethod(
        "turn/refs/restore",
        protocol.revert.TurnRefsRestoreParams,
        protocol.revert.TurnRefsRestoreResult,
    )
    turn_resolve = RemoteMethod(
        "turn/resolve",
        protocol.turn.TurnResolveParams,
        protocol.turn.TurnResult,
    )
    turn_revert = RemoteMethod(
        "turn/revert",
        protocol.revert.TurnRevertParams,
        protocol.revert.TurnRevertResult,
    )
    turn_start = RemoteMethod(
        "turn/start",
        protocol.turn.TurnStartParams,
        protocol.turn.TurnSnapshot,
    )
    undo_apply = RemoteMethod(
        "undo/apply",
        protocol.undo.UndoApplyParams,
        protocol.undo.UndoApplyResult,
    )
    undo_list = RemoteMethod(
        "undo/list",
        protocol.undo.UndoListParams,
        protocol.undo.UndoListResult,
    )
    workspace_open = RemoteMethod(
        "workspace/open",
        protocol.thread.WorkspaceOpenParams,
        protocol.thread.WorkspaceOpenResult,
    )
    workspace_unwatch = RemoteMethod(
        "workspace/unwatch",
        protocol.base.ThreadParams,
        protocol.base.Accepted,
    )
    workspace_watch = RemoteMethod(
        "workspace/watch",
        protocol.base.ThreadParams,
        protocol.watch.WorkspaceWatchResult,
    )
