"""The errors of the protocol, as one exception that every layer may raise."""

from typing import Any, Literal

ErrorCode = Literal[
    "INVALID_REQUEST",
    "METHOD_NOT_FOUND",
    "INTERNAL_ERROR",
    "NOT_INITIALIZED",
    "PROTOCOL_MISMATCH",
    "RESPONSE_TOO_LARGE",
    "CANCELLED",
    "PROJECT_NOT_FOUND",
    "THREAD_NOT_FOUND",
    "TURN_NOT_FOUND",
    "APPROVAL_NOT_FOUND",
    "TERMINAL_NOT_FOUND",
    "FILE_NOT_FOUND",
    "PERMISSION_DENIED",
    "CONFLICT",
    "TURN_ALREADY_ACTIVE",
    "APPROVAL_EXPIRED",
    "WORKSPACE_OUT_OF_SCOPE",
    "FILE_CHANGED",
    "FILE_TOO_LARGE",
    "BINARY_FILE",
    "GIT_UNAVAILABLE",
    "NOT_SUPPORTED",
    "SEARCH_FAILED",
]

# Identifies a cause within a code, so that a client can word the error itself. It is sent as `details.reason`.
ErrorReason = Literal[
    "agent_not_configured",
    "backup_too_large",
    "branch_diverged",
    "branch_mismatch",
    "change_interrupted",
    "comment_missing",
    "commit_adds_secret",
    "conflict_has_edits",
    "conflict_markers_staged",
    "conflicts_remain",
    "directory_exists",
    "filter_hides_content",
    "filter_rejects_selection",
    "filter_unconverted_blob",
    "invalid_params",
    "invalid_setting",
    "merge_conflict",
    "mixed_staging",
    "move_into_itself",
    "no_checkpoint",
    "nothing_to_undo",
    "operation_in_progress",
    "path_is_directory",
    "path_outside_workspace",
    "project_command_missing",
    "project_replaced",
    "project_untrusted",
    "prompt_too_large",
    "push_behind",
    "push_has_secrets",
    "push_rejected",
    "push_rewritten",
    "ref_changed",
    "remote_authentication",
    "remote_connection",
    "remote_host_key",
    "run_command_active",
    "setup_failed",
    "test_command_missing",
    "thread_archived",
    "thread_has_worktree",
    "turn_active",
    "whole_file_only",
    "workspace_missing",
    "worktree_missing",
]

PARSE_ERROR = -32700
MALFORMED_REQUEST = -32600
INVALID_PARAMS = -32602
APPLICATION_ERROR = -32000

_RPC_CODES: dict[ErrorCode, int] = {
    "METHOD_NOT_FOUND": -32601,
    "INTERNAL_ERROR": -32603,
    "NOT_INITIALIZED": -32002,
    "PROTOCOL_MISMATCH": -32003,
    "RESPONSE_TOO_LARGE": -32004,
    "CANCELLED": -32800,
}


class WorkbenchError(Exception):
    """An error that is reported to the client. `message` states the cause and the remedy."""

    def __init__(
        self,
        code: ErrorCode,
        message: str,
        *,
        reason: ErrorReason | None = None,
        details: dict[str, Any] | None = None,
        retryable: bool = False,
        rpc_code: int | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = {"reason": reason, **(details or {})} if reason else details
        self.retryable = retryable
        self.rpc_code = rpc_code or _RPC_CODES.get(code, APPLICATION_ERROR)


def make_turn_active_error(
    code: ErrorCode, message: str, thread_id: str, turn_id: str | None = None
) -> WorkbenchError:
    """Return the error for a request that must wait for the active Turn of Thread `thread_id`."""
    details = {"threadId": thread_id} | ({"turnId": turn_id} if turn_id else {})
    return WorkbenchError(code, message, reason="turn_active", details=details, retryable=True)


def make_file_changed_error(path: str, expected: str | None, actual: str | None) -> WorkbenchError:
    """Return the FILE_CHANGED error for `path`, with its `expected` and `actual` revision or digest."""
    return WorkbenchError(
        "FILE_CHANGED",
        f"{path} has changed since you saw it. Read it again, then repeat the request.",
        details={"path": path, "expected": expected, "actual": actual},
    )
