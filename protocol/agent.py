from typing import Annotated

from pydantic import Field

from protocol.base import Id, Label, ThreadParams, WireModel
from protocol.limits import KIB

# As base64, an image of this size fits one message.
MAX_IMAGE_BYTES = 675 * KIB
MAX_QUEUED_PROMPTS = 20

AgentName = Annotated[str, Field(min_length=1, max_length=100)]
ImageIds = Annotated[
    list[Id], Field(max_length=10, description="Ids from `image/add`. The agent must accept images.")
]


class AgentInfo(WireModel):
    name: str
    command: list[str]
    problem: str | None = Field(description="Why the agent cannot be started, such as a missing executable.")


class AgentPreset(WireModel):
    """A predefined agent. To enable it, pass its `name` and `command` to `settings/update`."""

    name: str
    title: str
    command: list[str]
    install: str = Field(description="The shell command that installs the agent.")
    installed: bool


class AgentListResult(WireModel):
    agents: list[AgentInfo]
    presets: list[AgentPreset]


class AgentChoice(WireModel):
    value: str
    name: str
    description: str | None = None


class AgentOption(WireModel):
    """A session setting that the agent offers. A boolean one has the values `true` and `false`."""

    id: str
    name: str
    category: str | None = Field(description="Such as `model`, `mode` or `thought_level`.")
    value: str = Field(description="The value with which the last session started. `selected` overrides it.")
    choices: list[AgentChoice]


class AgentCommand(WireModel):
    """A slash command. To run it, start a prompt with `/` and its `name`."""

    name: str
    description: str
    hint: str | None = Field(description="Describes the text that may follow the name.")


class AgentProfile(WireModel):
    """What an agent last announced in a Thread, and what the user selected there."""

    options: list[AgentOption]
    commands: list[AgentCommand]
    accepts_images: bool
    selected: dict[str, str] = Field(description="The selected value by option id. Each Turn applies these.")


class AgentParams(ThreadParams):
    agent: AgentName


class AgentConfigureParams(AgentParams):
    option_id: Label
    value: Annotated[str, Field(max_length=1000)] = Field(description="One of the option's `choices`.")


class AgentProfileResult(WireModel):
    profile: AgentProfile | None = Field(description="Null until the agent has been started in this Thread.")


class PromptImage(WireModel):
    id: str
    mime_type: str
    data: str = Field(description="Base64.")


class ImageAddParams(ThreadParams):
    data: Annotated[str, Field(max_length=MAX_IMAGE_BYTES * 4 // 3)] = Field(
        description="A PNG, JPEG, GIF or WebP image, as base64."
    )


class ImageAddResult(WireModel):
    image_id: str


class ImageReadParams(ThreadParams):
    image_id: Id


class QueuedPrompt(WireModel):
    message_id: str
    agent: str
    prompt: str
    image_ids: list[str]


class QueueAddParams(AgentParams):
    prompt: Annotated[str, Field(min_length=1)]
    message_id: Id = Field(description="An idempotency key, which the prompt's Turn keeps.")
    image_ids: ImageIds = Field(default=[])


class QueueRemoveParams(ThreadParams):
    message_id: Id


class QueueResult(WireModel):
    prompts: list[QueuedPrompt] = Field(description="In the order in which they are sent.")
    is_paused: bool = Field(
        description="True if the prompts wait for `queue/resume`: a Turn did not complete, a prompt could not "
        "be sent, or the server that held the queue has exited."
    )
