"""Which permission requests of an ACP agent a run answers without asking the user."""

from typing import Literal

from core.application.turns.agents.approvals import EDITS_SCOPE
from protocol.conversation import Approval
from protocol.turn import Decision

type ApprovalScope = Literal["edits", "all"]


def decide_approval(approval: Approval, scope: ApprovalScope | None, *, can_ask: bool) -> Decision | None:
    """Return the response to `approval` under `scope`, or None if the user must be asked.

    Only `approved_once` is ever granted: an agent may store a broader grant in its own settings.
    """
    if "approved_once" not in approval.request["decisions"]:
        return "denied"
    if scope == "all" or (scope == "edits" and approval.request["sessionScope"] == EDITS_SCOPE):
        return "approved_once"
    return None if can_ask else "denied"
