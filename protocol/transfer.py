from typing import Annotated

from pydantic import Field

from protocol.base import Id, Params, WireModel
from protocol.limits import MAX_FILE_BYTES, MIB

MAX_PART_COUNT = 4096
MAX_SESSION_TRANSFERS = 256
MAX_SESSION_TRANSFER_BYTES = 256 * MIB
TRANSFER_TIMEOUT_SECONDS = 300

PartIndex = Annotated[int, Field(ge=0, lt=MAX_PART_COUNT)]
PartText = Annotated[str, Field(max_length=MAX_FILE_BYTES, description="At most 128 KiB as UTF-8.")]


class Upload(Params):
    """The parts that were sent with `transfer/write`. They precede the request's `content`."""

    transfer_id: Id
    part_count: Annotated[int, Field(ge=1, le=MAX_PART_COUNT)]


class Download(WireModel):
    """The parts to fetch with `transfer/read`. They precede the result's `content`."""

    transfer_id: str
    part_count: int


class TransferParams(Params):
    transfer_id: Id


class TransferReadParams(TransferParams):
    index: PartIndex


class TransferWriteParams(TransferReadParams):
    content: PartText


class TransferReadResult(WireModel):
    content: str
