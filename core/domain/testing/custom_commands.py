"""The test commands in a project's settings."""

from pydantic import ValidationError

from core.domain.paging import measure_json_bytes
from core.domain.paths import parse_path
from protocol.base import JsonObject
from protocol.errors import WorkbenchError
from protocol.limits import KIB
from protocol.paths import to_wire
from protocol.testing import CustomTestCommand, TestCommand

_MAX_COMMAND_BYTES = 16 * KIB


def parse_custom_commands(settings: JsonObject) -> tuple[list[TestCommand], list[str]]:
    """Return the commands in `settings["testCommands"]`, and a problem for each invalid entry."""
    entries = settings.get("testCommands") or []
    if not isinstance(entries, list):
        return [], [f"The project's setting testCommands is a {type(entries).__name__}; it must be a list."]
    commands: dict[str, TestCommand] = {}
    problems = []
    for index, entry in enumerate(entries):
        try:
            command = _parse_entry(entry)
            commands[command.id] = command
        except WorkbenchError as error:
            problems.append(f"The project's setting testCommands[{index}] is ignored. {error.message}")
    return list(commands.values()), problems


def _parse_entry(entry: object) -> TestCommand:
    try:
        custom = CustomTestCommand.model_validate(entry)
    except ValidationError as error:
        first_error = error.errors()[0]
        field_path = ".".join(map(str, first_error["loc"])) or "The entry"
        raise WorkbenchError("INVALID_REQUEST", f"{field_path}: {first_error['msg']}.") from None
    if (size := measure_json_bytes(custom)) > _MAX_COMMAND_BYTES:
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"The entry is {size:,} bytes; the limit is {_MAX_COMMAND_BYTES:,}. Move `argv` into a script.",
        )
    return TestCommand(
        id=custom.id,
        label=custom.label or custom.id,
        argv=custom.argv,
        cwd=to_wire(parse_path(custom.cwd)),
        runner=custom.runner,
        custom=True,
    )
