"""Handlers of the `setup/*` methods."""

import asyncio
import contextlib

from core.adapters.clock import get_current_timestamp
from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.source_directory import ConfinedSourceDirectory
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.records import get_project
from core.application.runtime.workspace import Workspace, require_trust
from core.application.setup.runner import SetupRunner
from core.domain.project_commands import (
    RUN_COMMAND_KEY,
    SETUP_COMMAND_KEY,
    read_project_commands,
    suggest_project_commands,
)
from protocol.base import ThreadParams
from protocol.errors import WorkbenchError
from protocol.project import ProjectParams, ProjectResult
from protocol.setup import (
    ProjectCommands,
    SetupCommandsResult,
    SetupConfigureParams,
    SetupReadParams,
    SetupState,
)


@method("setup/commands")
async def read_commands(context: RequestContext, params: ProjectParams) -> SetupCommandsResult:
    """Return the project's setup and run commands, and suggestions for them. It reads files and runs nothing."""
    root = context.projects.verify_project(params.project_id).path
    suggested = await asyncio.to_thread(_suggest_commands, root)
    commands = read_project_commands(get_project(context.database, params.project_id).settings)
    return SetupCommandsResult(**dict(commands), suggested=suggested)


def _suggest_commands(root: bytes) -> ProjectCommands:
    with contextlib.suppress(OSError, WorkbenchError), ConfinedDirectory(root) as directory:
        return suggest_project_commands(ConfinedSourceDirectory(directory, b""))
    return ProjectCommands(setup_command=None, run_command=None)


@method("setup/configure", Order.CHANGE)
def configure_commands(context: RequestContext, params: SetupConfigureParams) -> ProjectResult:
    """Store the setup and run commands in a trusted project's settings, as `setupCommand` and `runCommand`. Both are
    run by `/bin/sh` in the root of the checkout."""
    state = context.projects.verify_project(params.project_id)
    require_trust(
        Workspace(
            "",
            params.project_id,
            state.path,
            state.path,
            state.is_trusted,
            "project" if state.is_replaced else None,
        )
    )
    with context.database.transaction():
        settings = get_project(context.database, params.project_id).settings
        for key, command in (
            (SETUP_COMMAND_KEY, params.setup_command),
            (RUN_COMMAND_KEY, params.run_command),
        ):
            if command and command.strip():
                settings[key] = command.strip()
            elif command is not None:
                settings.pop(key, None)
        context.database.projects.update(
            params.project_id, settings=settings, updated_at=get_current_timestamp()
        )
    return ProjectResult(project=get_project(context.database, params.project_id))


@method("setup/run", Order.CHANGE, needs_idle=True)
async def run_setup(context: RequestContext, params: ThreadParams, setup_runner: SetupRunner) -> SetupState:
    """Start the setup command in the Thread's checkout, or retry it, and reply at once. `git/worktree/create` starts it
    in a new worktree. `turn/start` and `test/run` wait for it, and are refused while it has `failed`."""
    if setup_runner.find_command(context.workspace.project_id) is None:
        raise WorkbenchError(
            "INVALID_REQUEST",
            "This project has no setup command. Set one with `setup/configure`.",
            reason="project_command_missing",
            details={"projectId": context.workspace.project_id, "kind": "setup"},
        )
    await setup_runner.start_setup(context.workspace)
    return _read_state(context, setup_runner, params.thread_id)


# Order.STREAM, here and below, because a `turn/start` that waits for setup delays every other request.
@method("setup/read", Order.STREAM)
def read_setup(context: RequestContext, params: SetupReadParams, setup_runner: SetupRunner) -> SetupState:
    """Return the status and output of the Thread's latest setup, in whichever server it runs. Poll it to follow."""
    return _read_state(context, setup_runner, params.thread_id, params.after)


@method("setup/skip", Order.STREAM)
def skip_setup(context: RequestContext, params: ThreadParams, setup_runner: SetupRunner) -> SetupState:
    """Let prompts and tests go on without setup. A running command is stopped, and its status changes once it has."""
    setup_runner.skip_setup(params.thread_id)
    return _read_state(context, setup_runner, params.thread_id)


def _read_state(
    context: RequestContext, setup_runner: SetupRunner, thread_id: str, after: int = 0
) -> SetupState:
    # The status is read first, so a final status comes with all the output.
    status = setup_runner.get_status(thread_id)
    if not (status and (run := context.database.setup_runs.find_run(thread_id))):
        return SetupState(status=status)
    output = run.output[max(len(run.output) - (run.output_end - after), 0) :]
    return SetupState(status=status, **run._replace(output=output)._asdict())
