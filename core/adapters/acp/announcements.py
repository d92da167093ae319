"""Tracks the config options, models, modes and slash commands that an agent announces for its session."""

import asyncio
import contextlib
from collections.abc import Iterator, Sequence

from acp import schema
from pydantic import BaseModel, ValidationError
from pydantic.alias_generators import to_camel

from core.domain.paging import take_page
from protocol.agent import AgentChoice, AgentCommand, AgentOption
from protocol.limits import KIB

type ConfigOption = schema.SessionConfigOptionSelect | schema.SessionConfigOptionBoolean

# The ids of the options that stand for the session's modes and models, if no config option does.
MODES_OPTION_ID = "session/mode"
MODELS_OPTION_ID = "session/model"
_BOOLEAN_CHOICES = [AgentChoice(value="true", name="On"), AgentChoice(value="false", name="Off")]
_MAX_NAME_CHARS = 200
_MAX_DESCRIPTION_CHARS = 300
_MAX_LIST_LENGTH = 2000
_MAX_LIST_BYTES = 200 * KIB
_MAX_ID_CHARS = 1000


class _Model(BaseModel, alias_generator=to_camel):
    model_id: str
    name: str
    description: str | None = None


class _ModelState(BaseModel, alias_generator=to_camel):
    current_model_id: str
    available_models: list[_Model]


class _ModelsResult(BaseModel):
    """The `models` field, which ACP's schema no longer has. Gemini CLI announces its models only there."""

    models: _ModelState


class Announcements:
    def __init__(self) -> None:
        self.config_options: Sequence[ConfigOption] = []
        self.modes: schema.SessionModeState | None = None
        self.models: _ModelState | None = None
        self.commands: list[AgentCommand] = []
        self.has_commands = asyncio.Event()

    def apply_response(
        self,
        response: schema.NewSessionResponse | schema.LoadSessionResponse | schema.ResumeSessionResponse,
        raw_result: object,
    ) -> None:
        self.config_options = response.config_options or self.config_options
        self.modes = response.modes or self.modes
        with contextlib.suppress(ValidationError):
            self.models = _ModelsResult.model_validate(raw_result).models

    def apply_update(self, update: object) -> None:
        """Apply the session update `update`, if it is an announcement."""
        if isinstance(update, schema.ConfigOptionUpdate):
            self.config_options = update.config_options
        elif isinstance(update, schema.CurrentModeUpdate):
            self.set_current_mode(update.current_mode_id)
        elif isinstance(update, schema.AvailableCommandsUpdate):
            commands = (
                _convert_command(command)
                for command in update.available_commands
                if len(command.name) <= _MAX_NAME_CHARS
            )
            self.commands = take_page(commands, _MAX_LIST_LENGTH, _MAX_LIST_BYTES)[0]
            self.has_commands.set()

    def set_current_mode(self, mode_id: str) -> None:
        if self.modes:
            self.modes.current_mode_id = mode_id

    def set_current_model(self, model_id: str) -> None:
        if self.models:
            self.models.current_model_id = model_id

    def is_boolean(self, option_id: str) -> bool:
        return any(option.id == option_id and option.type == "boolean" for option in self.config_options)

    def list_options(self) -> list[AgentOption]:
        """Return the options with their current values. ACP prefers a config option to modes and models."""
        options = [_convert_option(option) for option in self.config_options]
        if self.models and not any(option.category == "model" for option in options):
            choices = (
                _make_choice(model.model_id, model.name, model.description)
                for model in self.models.available_models
            )
            options.append(
                _make_option(MODELS_OPTION_ID, "Model", "model", self.models.current_model_id, choices)
            )
        if self.modes and not any(option.category == "mode" for option in options):
            choices = (
                _make_choice(mode.id, mode.name, mode.description) for mode in self.modes.available_modes
            )
            options.append(_make_option(MODES_OPTION_ID, "Mode", "mode", self.modes.current_mode_id, choices))
        return take_page(options, _MAX_LIST_LENGTH, 3 * _MAX_LIST_BYTES)[0]


def _convert_option(option: ConfigOption) -> AgentOption:
    if isinstance(option, schema.SessionConfigOptionBoolean):
        value, choices = str(option.current_value).lower(), iter(_BOOLEAN_CHOICES)
    else:
        value, choices = option.current_value, _iter_choices(option)
    return _make_option(option.id, option.name, option.category, value, choices)


def _iter_choices(option: schema.SessionConfigOptionSelect) -> Iterator[AgentChoice]:
    for entry in option.options:
        if isinstance(entry, schema.SessionConfigSelectGroup):
            for member in entry.options:
                yield _make_choice(member.value, f"{entry.name}: {member.name}", member.description)
        else:
            yield _make_choice(entry.value, entry.name, entry.description)


def _make_option(
    option_id: str, name: str, category: str | None, value: str, choices: Iterator[AgentChoice]
) -> AgentOption:
    return AgentOption(
        id=option_id[:_MAX_ID_CHARS],
        name=name[:_MAX_NAME_CHARS],
        category=category and category[:_MAX_NAME_CHARS],
        value=value[:_MAX_ID_CHARS],
        choices=take_page(choices, _MAX_LIST_LENGTH, _MAX_LIST_BYTES)[0],
    )


def _make_choice(value: str, name: str, description: str | None) -> AgentChoice:
    return AgentChoice(
        value=value[:_MAX_ID_CHARS],
        name=name[:_MAX_NAME_CHARS],
        description=description and description[:_MAX_DESCRIPTION_CHARS],
    )


def _convert_command(command: schema.AvailableCommand) -> AgentCommand:
    return AgentCommand(
        name=command.name,
        description=command.description[:_MAX_DESCRIPTION_CHARS],
        hint=command.input.root.hint[:_MAX_NAME_CHARS] if command.input else None,
    )
