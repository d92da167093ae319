"""The methods that carry the parts of a large text."""

from core.application.files.transfers import TransferManager
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from protocol.base import Accepted
from protocol.transfer import TransferParams, TransferReadParams, TransferReadResult, TransferWriteParams


@method("transfer/write", Order.STREAM)
def write_part(context: RequestContext, params: TransferWriteParams, transfers: TransferManager) -> Accepted:
    """Send one part of a text, under a `transferId` that the client chooses. Once every part is accepted, pass
    them as the `upload` of `file/write` or `draft/write`. A transfer ends with its connection, or after five
    minutes.
    """
    transfers.write_part(context.session, params.transfer_id, params.index, params.content)
    return Accepted(accepted=True)


@method("transfer/read", Order.STREAM)
def read_part(
    context: RequestContext, params: TransferReadParams, transfers: TransferManager
) -> TransferReadResult:
    """Return one part of a `download`."""
    return TransferReadResult(content=transfers.read_part(context.session, params.transfer_id, params.index))


@method("transfer/close", Order.STREAM)
def close_transfer(context: RequestContext, params: TransferParams, transfers: TransferManager) -> Accepted:
    """Release a finished download or an abandoned upload. `accepted` is false if it had already ended."""
    return Accepted(accepted=transfers.close_transfer(context.session, params.transfer_id))
