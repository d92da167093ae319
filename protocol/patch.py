from typing import Annotated

from pydantic import Field

from protocol.base import Cursor, WireModel, WirePath
from protocol.git import DiffSourceParams, Unreadable
from protocol.limits import MAX_FILE_BYTES, MAX_REQUEST_PATHS


class GitPatchParams(DiffSourceParams):
    paths: Annotated[list[WirePath], Field(max_length=MAX_REQUEST_PATHS)] | None = Field(
        default=None, description="File or directory paths, matched literally."
    )
    binary: bool = Field(
        default=True,
        description="Include the content of binary files. If false they are only named, and cannot be applied.",
    )
    max_bytes: int = Field(
        default=MAX_FILE_BYTES, ge=1024, le=MAX_FILE_BYTES, description="The maximum size of one page's text."
    )
    cursor: Cursor | None = None


class OmittedFile(WireModel):
    path: str
    reason: str


class GitPatchResult(WireModel):
    patch: str = Field(
        description="One page of the patch. Bytes that are not UTF-8 are escaped as in a path."
    )
    next_cursor: str | None
    omitted: list[OmittedFile] = Field(
        description="On the first page: up to 20 of the changed files that the patch does not contain."
    )
    omitted_count: int
    unreadable: Unreadable
