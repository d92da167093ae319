from typing import Annotated

from pydantic import Field

from protocol.base import Offset, ThreadParams, WireModel
from protocol.limits import KIB
from protocol.project import ProjectParams
from protocol.thread import SetupStatus

MAX_SETUP_OUTPUT_CHARS = 64 * KIB
MAX_COMMAND_CHARS = 4000

ShellCommand = Annotated[str, Field(max_length=MAX_COMMAND_CHARS, pattern=r"^[^\x00]*$")]


class ProjectCommands(WireModel):
    setup_command: str | None = Field(description="Prepares a new worktree, such as `uv sync`.")
    run_command: str | None = Field(description="Starts the project, such as a development server.")


class SetupCommandsResult(ProjectCommands):
    suggested: ProjectCommands = Field(
        description="Derived from lock files and manifests. Never run unasked."
    )


class SetupConfigureParams(ProjectParams):
    setup_command: ShellCommand | None = Field(
        default=None, description="Omit it to keep the current command. An empty string removes it."
    )
    run_command: ShellCommand | None = Field(default=None, description="As `setupCommand`.")


class SetupReadParams(ThreadParams):
    after: Offset = Field(default=0, description="The `outputEnd` of the previous read of the same `runId`.")


class SetupState(WireModel):
    status: SetupStatus | None
    run_id: str | None = Field(default=None, description="Null if setup has never started.")
    command: str | None = None
    error_message: str | None = Field(default=None, description="Why it failed.")
    output: str = Field(
        default="", description="The output since `after`, at most its last 65,536 characters."
    )
    output_end: int = Field(default=0, description="The number of characters that the run has printed.")
