from typing import Annotated

from pydantic import Field

from protocol.base import Id, Notification, Offset, ThreadParams, WireModel, WirePath
from protocol.limits import KIB, MIB

MAX_TERMINALS = 32
MAX_WRITE_BYTES = 64 * KIB
MAX_QUEUED_INPUT_BYTES = MIB
MAX_OUTPUT_BYTES = 16 * KIB
MAX_UNACKNOWLEDGED_BYTES = 128 * KIB
MAX_SCROLLBACK_BYTES = 512 * KIB

Columns = Annotated[int, Field(ge=20, le=500)]
Rows = Annotated[int, Field(ge=5, le=200)]
FlowControl = Annotated[
    bool,
    Field(description="Pause output while this client has not acknowledged 128 KiB with `terminal/ack`."),
]


class TerminalInfo(WireModel):
    terminal_id: str
    thread_id: str
    pid: int
    columns: int
    rows: int
    workspace_path: str
    shell: str
    command: str | None = Field(
        default=None, description="The project's run command, if this terminal runs it."
    )
    port: int | None = Field(default=None, description="The value of `WORKBENCH_PORT`.")
    url: str | None = Field(default=None, description="The local address that the run command has printed.")
    exit_code: int | None = Field(
        default=None,
        description="Set if the run command has failed. It can be listed and attached until it is closed or restarted.",
    )


class TerminalCreateParams(ThreadParams):
    columns: Columns = 100
    rows: Rows = 30
    flow_control: FlowControl = False


class TerminalParams(ThreadParams):
    terminal_id: Id


class TerminalWriteParams(TerminalParams):
    data: str = Field(description="At most 64 KiB as UTF-8.")


class TerminalResizeParams(TerminalParams):
    columns: Columns
    rows: Rows


class TerminalAttachParams(TerminalParams):
    flow_control: FlowControl = False


class TerminalAckParams(TerminalParams):
    bytes: Offset = Field(description="The UTF-8 length of the `data` that was handled since the last ack.")


class TerminalResolveParams(TerminalParams):
    path: WirePath = Field(description="As the terminal shows it: relative, absolute, or starting with `~`.")


class TerminalResolveResult(WireModel):
    path: str = Field(description="Relative to the workspace.")


class TerminalProgramsResult(WireModel):
    programs: list[str] = Field(description="Empty while the shell is idle.")


class TerminalResult(WireModel):
    terminal: TerminalInfo


class TerminalWriteResult(WireModel):
    written: int


class TerminalListResult(WireModel):
    terminals: list[TerminalInfo]


class TerminalAttachResult(TerminalResult):
    scrollback: str = Field(
        description="The latest output, up to this response, after the escape sequences that restore the "
        "modes set by dropped output. It needs no ack."
    )
    truncated: bool = Field(description="Whether earlier output was dropped from the scrollback.")


class TerminalOutput(Notification):
    """At most 16 KiB of a terminal's output, in whole characters."""

    method = "terminal.output"

    terminal_id: str
    thread_id: str
    data: str


class TerminalUpdated(Notification):
    """The run command has printed its address. Sent to the attached clients."""

    method = "terminal.updated"

    terminal: TerminalInfo


class TerminalExit(Notification):
    """The terminal and the processes that it started have exited. Sent after the last output."""

    method = "terminal.exit"

    terminal_id: str
    thread_id: str
    exit_code: int = Field(description="The shell's exit code. Negative if a signal terminated it.")
