from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from protocol.base import Cursor, Label, Offset, ThreadParams, Timestamp, WireModel, WirePath
from protocol.limits import MAX_FILE_BYTES, MAX_LIST_ENTRIES
from protocol.transfer import Download, Upload
from protocol.undo import Force


# A TypedDict, because a listing has many entries and a dict is much cheaper than a model.
class FileEntry(TypedDict):
    path: str
    name: str
    kind: Literal["file", "directory", "symlink"]
    size: int | None
    modifiedAt: Timestamp | None
    hidden: bool
    ignored: bool
    revision: str


class FileContent(WireModel):
    path: str
    content: str
    byte_size: int
    sha256: str | None = Field(description="Null if only a range of the file was read.")
    line_count: int
    truncated: bool
    encoding: str
    next_offset: int | None


class FileListParams(ThreadParams):
    path: WirePath = ""
    depth: Annotated[int, Field(ge=1, le=8)] = 2
    limit: Annotated[int, Field(ge=1, le=MAX_LIST_ENTRIES)] = MAX_LIST_ENTRIES
    cursor: Cursor | None = None


class FileListResult(WireModel):
    entries: list[FileEntry]
    truncated: bool
    next_cursor: str | None


class FileReadParams(ThreadParams):
    path: WirePath
    max_bytes: Annotated[int, Field(ge=1, le=MAX_FILE_BYTES)] = MAX_FILE_BYTES
    offset: Offset = 0
    encoding: Label = Field(default="utf-8", description="A Python codec, or `base64` for the raw bytes.")


class FileReadResult(WireModel):
    file: FileContent


class FileReadAllParams(ThreadParams):
    path: WirePath
    encoding: Label = "utf-8"
    known_sha256: Label | None = Field(default=None, description="The version that the client already has.")


class FileReadAllResult(WireModel):
    file: FileContent | None = Field(description="Null if the file still has `knownSha256`.")
    download: Download | None


class FileWriteParams(ThreadParams):
    path: WirePath
    content: str
    expected_sha256: Label | None = Field(description="From `file/read`; null if the file must not exist.")
    encoding: Label = "utf-8"
    force: Force = False
    upload: Upload | None = None
    previous_encoding: Label | None = Field(
        default=None, description="The file's current encoding, if this write converts it to `encoding`."
    )


class FileWriteResult(WireModel):
    file: FileContent
    undo_id: str
