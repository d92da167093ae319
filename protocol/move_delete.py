from typing import Annotated

from pydantic import Field

from protocol.base import Digest, ThreadParams, WireModel, WirePath
from protocol.undo import Force

ListedRevision = Annotated[Digest, Field(description="The entry's `revision` from `file/list`.")]


class FileMoveParams(ThreadParams):
    path: WirePath
    new_path: WirePath = Field(description="The destination path, including the name. It must not exist.")
    expected_revision: ListedRevision


class FileDeleteParams(ThreadParams):
    path: WirePath
    expected_revision: ListedRevision
    force: Force = False


class FileMkdirParams(ThreadParams):
    path: WirePath


class FileChangeResult(WireModel):
    undo_id: str
