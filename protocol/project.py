from typing import Annotated, Literal

from pydantic import Field

from protocol.base import Id, JsonObject, Label, Offset, Params, Timestamp, WireModel, WirePath

TrustState = Literal["untrusted", "trusted"]


class Project(WireModel):
    id: str
    canonical_path: str
    display_name: str
    trust_state: TrustState
    settings: JsonObject
    created_at: Timestamp
    updated_at: Timestamp
    last_opened_at: Timestamp


class ProjectAddParams(Params):
    path: Annotated[WirePath, Field(min_length=1)]
    display_name: Label | None = None
    trust_state: TrustState | None = None
    resolve_worktree: bool = Field(
        default=False,
        description="If `path` is a linked worktree and not yet a project, register its main checkout instead.",
    )


class ProjectListParams(Params):
    limit: Annotated[int, Field(ge=1, le=500)] = 100
    offset: Offset = 0


class ProjectParams(Params):
    project_id: Id


class ProjectUpdateParams(ProjectParams):
    display_name: Label | None = None
    trust_state: TrustState | None = None
    settings: JsonObject | None = Field(default=None, description="Replaces the stored settings.")


class ProjectResult(WireModel):
    project: Project


class ProjectListResult(WireModel):
    projects: list[Project]
    next_offset: int | None


class ProjectRemoveResult(WireModel):
    removed: bool


class ProjectCloneParams(Params):
    url: Annotated[str, Field(pattern=r"^https?://[^\s@/]+/[^\s?#]+$", max_length=2000)]
    commit: Annotated[str, Field(pattern="^[0-9a-f]{40,64}$")] | None = None
    path: WirePath | None = Field(
        default=None, description="The directory to create. Defaults to one in the data directory."
    )
