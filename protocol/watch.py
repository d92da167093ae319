from typing import ClassVar

from pydantic import Field

from protocol.base import Notification, WireModel

MAX_CHANGED_PATHS = 1000


class WorkspaceWatchResult(WireModel):
    complete: bool = Field(
        description="False if the system ran out of watches. `overflow` is then sent every few seconds."
    )


class WorkspaceChanged(Notification):
    """A watched workspace was changed, by Workbench or any other process."""

    method: ClassVar[str] = "workspace.changed"

    thread_id: str
    paths: list[str] = Field(
        description="Modified, created or removed paths. A directory includes its descendants."
    )
    git: bool = Field(description="The index, HEAD or a ref changed.")
    overflow: bool = Field(description="Anything may have changed, so refresh everything. `paths` is empty.")
