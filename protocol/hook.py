"""The hooks of terminal agents: their reports and their installation."""

from typing import Annotated, Literal

from pydantic import Field

from protocol.base import Id, JsonObject, Params, WireModel, WirePath

HookAgent = Literal["claude", "codex", "gemini", "qwen", "opencode", "copilot", "cursor"]


HookState = Literal["installed", "outdated", "not_installed", "error"]


class HookReportParams(Params):
    agent: HookAgent
    payload: JsonObject = Field(description="The JSON that the agent wrote to the hook's standard input.")
    event: Id | None = Field(
        default=None, description="The agent's name for the event. Default: the one in `payload`."
    )
    cwd: WirePath = Field(description="The hook's working directory.")
    ancestor_process_ids: list[Annotated[int, Field(ge=0, lt=2**31)]] = Field(
        default=[], max_length=256, description="The hook's ancestor processes, the nearest first."
    )
    run_id: Id | None = Field(default=None, description="The hook's `WORKBENCH_RUN_ID`.")


class HookReportResult(WireModel):
    turn_id: str | None = Field(description="The Turn that the event belongs to. Null if it was ignored.")


class HooksParams(Params):
    agents: Annotated[list[HookAgent], Field(min_length=1, max_length=100)] | None = None


class AgentHooks(WireModel):
    agent: HookAgent
    title: str
    is_detected: bool = Field(description="Whether the agent's program or its settings directory was found.")
    state: HookState = Field(
        description="`outdated`: an entry is missing or runs another copy of Workbench; `hooks/install` updates it."
    )
    path: str = Field(description="The file that holds the hooks.")
    is_changed: bool = Field(default=False, description="Whether this request wrote or deleted the file.")
    error: str | None = Field(
        default=None, description="Why the file was left untouched, if `state` is `error`."
    )
    notice: str | None = Field(
        default=None,
        description="What else the agent needs before it runs the hooks, such as its own trust step.",
    )


class HooksResult(WireModel):
    agents: list[AgentHooks]
