"""Handlers of `agent/list` and `approval/respond`."""

from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.workspace import require_trust
from core.application.turns.agents.registry import list_configured_agents, list_presets
from protocol.agent import AgentListResult
from protocol.base import JsonObject, NoParams
from protocol.errors import WorkbenchError
from protocol.turn import ApprovalRespondParams, ApprovalResult


@method("agent/list")
def list_agents(context: RequestContext, params: NoParams) -> AgentListResult:
    """List the agents in the user's settings, and presets for common ones."""
    return AgentListResult(agents=list_configured_agents(), presets=list_presets())


@method("approval/respond", Order.CHANGE)
def respond_to_approval(context: RequestContext, params: ApprovalRespondParams) -> ApprovalResult:
    """Respond to an agent's permission request, from any server. Without `optionId`, `approved_session` also grants
    the request's `sessionScope` to that agent in that Thread, until its server exits. The call is idempotent."""
    context.turns.recover_orphans()
    with context.database.transaction():
        approval = context.database.approvals.get(params.approval_id)
        if approval is None:
            raise WorkbenchError(
                "APPROVAL_NOT_FOUND",
                f"There is no Approval {params.approval_id}. `turn/read` lists a Turn's.",
            )
        recorded_option_id = (approval.decision or {}).get("optionId")
        if approval.status == params.decision and params.option_id in (None, recorded_option_id):
            return ApprovalResult(approval=approval)
        if approval.status != "pending":
            raise WorkbenchError(
                "APPROVAL_EXPIRED",
                f"This Approval is already {approval.status}, and accepts no other response.",
            )
        _validate_response(approval.request, params)
        if params.decision != "denied":
            require_trust(context.workspaces.load_workspace(approval.thread_id))
        decision = {"decision": params.decision, "message": params.message}
        if params.option_id is not None:
            decision["optionId"] = params.option_id
        return ApprovalResult(approval=context.turns.resolve_approval(approval, params.decision, decision))


def _validate_response(request: JsonObject, params: ApprovalRespondParams) -> None:
    """Raise INVALID_REQUEST unless `params` selects exactly one response that `request` offers."""
    # A server of an earlier release, on the same database, stores no options.
    options = request.get("options", [])
    if params.option_id is None:
        if params.decision in request["decisions"]:
            return
    elif any((option["id"], option["decision"]) == (params.option_id, params.decision) for option in options):
        return
    choices = "".join(
        f"\n- decision {option['decision']}, optionId {option['id']}: {option['name'][:100]}"
        for option in options[:10]
    )
    raise WorkbenchError(
        "INVALID_REQUEST",
        f"decision {params.decision} with optionId {params.option_id or 'omitted'} does not select one option of this "
        f"Approval. Pass decision {' or '.join(request['decisions'])} alone, or one of `request.options`:{choices}",
    )
