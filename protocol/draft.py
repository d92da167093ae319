from typing import Annotated

from pydantic import Field

from protocol.base import Cursor, Id, Notification, Params, WireModel
from protocol.limits import MAX_PATH_CHARS, MIB
from protocol.transfer import Download, PartText, Upload

# A file's draft holds its unsaved text and the version that it is based on, both escaped as JSON.
MAX_DRAFT_BYTES = 96 * MIB

Scope = Annotated[
    str,
    Field(min_length=1, max_length=MAX_PATH_CHARS, description="A Thread's id, or a workspace's path."),
]
Key = Annotated[str, Field(min_length=1, max_length=2 * MAX_PATH_CHARS)]


class DraftEntry(WireModel):
    key: str
    revision: str


class DraftListParams(Params):
    scope: Scope
    cursor: Cursor | None = None


class DraftListResult(WireModel):
    drafts: list[DraftEntry]
    next_cursor: str | None


class DraftReadParams(Params):
    scope: Scope
    key: Key


class DraftReadResult(WireModel):
    revision: str | None = Field(description="Null if there is no such draft.")
    content: str
    download: Download | None


class DraftWriteParams(DraftReadParams):
    content: PartText | None = Field(description="Null deletes the draft.")
    upload: Upload | None = None
    expected_revision: Id | None = Field(description="The revision that the client last saw, if any.")
    writer_id: Id = Field(
        description="Chosen by the client. A draft with the same `writerId` is replaced at any revision, so "
        "that a write whose reply was lost can be retried."
    )


class DraftWriteResult(WireModel):
    revision: str | None


class DraftChanged(Notification):
    """Another connection to this server wrote or deleted a draft. Sent after `draft/list`."""

    method = "draft.changed"

    scope: str
    key: str
