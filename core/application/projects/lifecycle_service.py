"""Handlers of `initialize` and `shutdown`."""

from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.method_index import METHOD_MODULES
from protocol.base import Accepted, NoParams
from protocol.errors import WorkbenchError
from protocol.lifecycle import Capabilities, InitializeParams, InitializeResult
from protocol.limits import MAX_MESSAGE_BYTES
from protocol.version import PRODUCT_VERSION, PROTOCOL_VERSION


@method("initialize", Order.CHANGE)
def initialize_session(context: RequestContext, params: InitializeParams) -> InitializeResult:
    """Initialize the connection. It must be the first request, and events are sent from then on."""
    if params.protocol_version != PROTOCOL_VERSION:
        raise WorkbenchError(
            "PROTOCOL_MISMATCH",
            f"This server speaks protocol {PROTOCOL_VERSION}, not {params.protocol_version}.",
            details={"supported": [PROTOCOL_VERSION]},
        )
    context.session.initialize()
    return InitializeResult(
        protocol_version=PROTOCOL_VERSION,
        server_info={"name": "workbench", "version": PRODUCT_VERSION},
        client_info={name: value for name, value in params.client_info if value},
        capabilities=Capabilities(
            methods=list(METHOD_MODULES),
            event_replay=True,
            live_events=True,
            max_message_bytes=MAX_MESSAGE_BYTES,
        ),
    )


@method("shutdown", Order.STOP)
def request_shutdown(context: RequestContext, params: NoParams) -> Accepted:
    """Stop everything that the server started, and exit."""
    context.session.shutdown_requested = True
    return Accepted(accepted=True)
