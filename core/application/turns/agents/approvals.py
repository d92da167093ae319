"""An agent's permission requests. Only `approval/respond` grants one."""

import os
from collections.abc import Awaitable, Callable, Sequence

from core.adapters.files.path_queries import resolve_symlinks
from core.adapters.store.database import Database
from core.application.runtime.turn_log import TurnLog
from core.application.turns.agents.transcript import Transcript
from core.domain.agent_activity import ToolCall
from core.domain.agent_permission import PermissionOption, get_default_option_ids, serialize_options
from core.domain.hooks.tool_calls import can_change_files
from core.domain.paging import measure_json_bytes
from core.domain.paths import is_within
from protocol.conversation import Approval, Turn

EDITS_SCOPE = "edits"


class ApprovalBroker:
    """Turns one Turn's permission requests into Approvals.

    `session_grants` maps each scope that is approved for the session to the id of the Approval that granted it.
    """

    def __init__(
        self,
        database: Database,
        turns: TurnLog,
        turn: Turn,
        root: bytes,
        transcript: Transcript,
        session_grants: dict[str, str],
        take_checkpoint: Callable[[ToolCall], Awaitable[None]],
    ) -> None:
        self.pending_count = 0
        self._is_closed = False
        self._database = database
        self._turns = turns
        self._turn = turn
        self._root = root
        self._transcript = transcript
        self._session_grants = session_grants
        self._take_checkpoint = take_checkpoint

    def close(self) -> None:
        self._is_closed = True
        self._turns.cancel_approvals(self._turn.id)

    async def request_permission(self, update: ToolCall, options: Sequence[PermissionOption]) -> str | None:
        """Create an Approval and wait for its response. Return the selected option's id, or None to cancel."""
        if self._is_closed or self._turns.is_interrupted(self._turn.id):
            return None
        tool_call = self._transcript.update_tool_call(update)
        default_ids = get_default_option_ids(options)
        scope = EDITS_SCOPE if self._is_workspace_edit(tool_call) else tool_call.compute_fingerprint()
        request = self._transcript.build_tool_payload(tool_call) | {
            "options": serialize_options(options),
            "decisions": list(default_ids),
            "sessionScope": EDITS_SCOPE if scope == EDITS_SCOPE else "same",
        }
        self._transcript.prepare_new_item(3 * measure_json_bytes(request))
        granted_by = self._session_grants.get(scope) if "approved_once" in default_ids else None
        approval = await self._wait_for_response(
            self._turns.request_approval(
                self._turn, tool_call.category, tool_call.title or "Permission", request, granted_by
            ),
            tool_call,
        )
        is_approved = approval.status.startswith("approved")
        self._transcript.update_tool_call(
            ToolCall(tool_call.id, status="in_progress" if is_approved else "declined")
        )
        if approval.decision is None or (is_approved and self._turns.is_interrupted(self._turn.id)):
            return None
        if "optionId" in approval.decision:
            # The agent decides what its own option covers, so this adds no session grant.
            return str(approval.decision["optionId"])
        if approval.status == "approved_session":
            self._session_grants.setdefault(scope, approval.id)
        return default_ids[approval.decision["decision"]]

    async def _wait_for_response(self, approval: Approval, tool_call: ToolCall) -> Approval:
        """Wait until `approval` is resolved and, if it lets `tool_call` change files, for a checkpoint."""
        approvals = self._database.approvals
        self.pending_count += 1
        try:
            resolved = await self._turns.wait_until(lambda: approvals.find_resolved(approval.id))
            if resolved.status.startswith("approved") and can_change_files(tool_call):
                await self._take_checkpoint(tool_call)
            return resolved
        finally:
            self.pending_count -= 1
            # The agent has withdrawn its request.
            with self._database.transaction():
                if approvals.find_pending(approval.id):
                    self._turns.resolve_approval(approval, "expired")

    def _is_workspace_edit(self, tool_call: ToolCall) -> bool:
        """Return whether `tool_call` edits only non-hidden workspace files. Hidden ones include settings."""
        if tool_call.kind != "edit" or not tool_call.paths or any("\0" in path for path in tool_call.paths):
            return False
        real_paths = [
            resolve_symlinks(os.path.join(self._root, os.fsencode(path))) for path in tool_call.paths
        ]
        return all(
            is_within(real_path, self._root) and b"/." not in real_path[len(self._root) :]
            for real_path in real_paths
        )
