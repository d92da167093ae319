"""Runs a command and maps its outcome to an exit status."""

import argparse
import asyncio
import logging
import os
import sys

from app_server.cli.arguments import parse_command_line
from core.adapters.environment import disable_pydantic_plugins
from protocol.errors import ErrorCode, WorkbenchError

_EXIT_CODES: dict[ErrorCode, int] = {
    "PERMISSION_DENIED": 3,
    "CONFLICT": 4,
    "FILE_CHANGED": 4,
    "TURN_ALREADY_ACTIVE": 4,
}
_INTERRUPTED_EXIT_CODE = 130
_BROKEN_PIPE_EXIT_CODE = 141


def run_command_line(argv: list[str]) -> int:
    logging.basicConfig(format="workbench: %(message)s")
    disable_pydantic_plugins()
    args = parse_command_line(argv)
    try:
        exit_code = asyncio.run(_invoke_command(args))
        sys.stdout.flush()
        return exit_code
    except KeyboardInterrupt, asyncio.CancelledError:
        return _INTERRUPTED_EXIT_CODE
    except BrokenPipeError:
        _discard_stdout()
        return _BROKEN_PIPE_EXIT_CODE
    except OSError as error:
        _discard_stdout()
        filename_prefix = f"{error.filename!r}: " if error.filename else ""
        print(f"workbench: {filename_prefix}{error.strerror or error}", file=sys.stderr)
        return 1
    except WorkbenchError as error:
        from app_server.cli.output import print_error

        print_error(error, as_json=args.json)
        return _EXIT_CODES.get(error.code, 1)


def _discard_stdout() -> None:
    """Redirect standard output to /dev/null, so that Python's flush at exit cannot fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


async def _invoke_command(args: argparse.Namespace) -> int:
    """Run the command, converting a params `ValidationError` to the error that the transports return."""
    from pydantic import ValidationError

    from core.application.runtime.method import make_invalid_params_error

    try:
        return int(await args.run_command(args))
    except ValidationError as error:
        raise make_invalid_params_error("this command", error) from None
