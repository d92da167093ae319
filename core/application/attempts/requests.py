"""Runs the requests that one `attempt/*` request consists of, and reports each one's failure in the result."""

from core.adapters.os_errors import to_workbench_error
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Method
from core.application.runtime.session import Session
from protocol.attempt import AttemptError
from protocol.base import Params, WireModel
from protocol.errors import WorkbenchError

_MAX_MESSAGE_CHARS = 2000


async def call_method[P: Params, R: WireModel](context: RequestContext, method: Method[P, R], params: P) -> R:
    """Run `method` as if the client had requested it. The caller's order must be LONG, or it would wait for itself."""
    assert isinstance(context.session, Session)
    return await context.session.submit_request(method, params)


def to_attempt_error(error: WorkbenchError | OSError) -> AttemptError:
    error = error if isinstance(error, WorkbenchError) else to_workbench_error(error)
    return AttemptError(
        code=error.code,
        message=error.message[:_MAX_MESSAGE_CHARS],
        reason=(error.details or {}).get("reason"),
    )
