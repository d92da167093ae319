"""Prints a Thread's setup output as it arrives."""

import asyncio
import re
import shlex

from app_server.cli.context import CommandContext
from app_server.cli.output import escape_control_characters, print_notice, write_stderr_line
from core.application.setup import setup_service
from protocol.errors import WorkbenchError
from protocol.setup import SetupReadParams, SetupState
from protocol.thread import Thread

_POLL_INTERVAL_SECONDS = 0.1
_MAX_LINE_CHARS = 4096


async def follow_setup(context: CommandContext, thread: Thread) -> SetupState:
    """Print the output of the setup of `thread` to standard error until it ends. Raise CONFLICT if it fails."""
    params, partial_line, is_announced = SetupReadParams(thread_id=thread.id), "", False
    while True:
        state = await context.client.call(setup_service.read_setup, params)
        if state.command and not is_announced:
            print_notice(f"setup: {state.command}")
            is_announced = True
        *lines, partial_line = re.split(r"\r*\n|\r(?=[^\r\n])", partial_line + state.output)
        if partial_line and (state.status != "running" or len(partial_line) > _MAX_LINE_CHARS):
            lines, partial_line = [*lines, partial_line.rstrip("\r")], ""
        for line in lines:
            write_stderr_line(escape_control_characters(line))
        if state.status != "running":
            break
        params = params.model_copy(update={"after": state.output_end})
        await asyncio.sleep(_POLL_INTERVAL_SECONDS)
    if state.status == "failed":
        program = f"workbench -C {shlex.quote(thread.workspace_path)}"
        raise WorkbenchError(
            "CONFLICT",
            f"Setup failed. {state.error_message} Retry it with `{program} setup run`, or go on without it with "
            "`setup/skip`.",
            reason="setup_failed",
            details={"threadId": thread.id, "cause": state.error_message},
        )
    return state
