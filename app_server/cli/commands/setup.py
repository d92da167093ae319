"""Show or set the project's setup and run commands, or run setup here.

The setup command prepares each new worktree, and `workbench dev` starts the run command.
Both see WORKBENCH_PORT, which is different in each worktree."""

import argparse

from app_server.cli.context import CommandContext, open_context
from app_server.cli.output import escape_control_characters, print_json, print_result
from app_server.cli.setup_progress import follow_setup
from core.application.setup import setup_service
from protocol.base import ThreadParams
from protocol.project import ProjectParams
from protocol.setup import SetupReadParams

EXAMPLES = [
    "workbench setup",
    "workbench setup set --suggested",
    "workbench setup set --setup 'uv sync' --run 'uv run flask run --port $WORKBENCH_PORT'",
    "workbench setup run",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["show", "set", "run", "skip"], default="show")
    parser.add_argument("--setup", metavar="COMMAND", help="set: the setup command; empty removes it")
    parser.add_argument("--run", metavar="COMMAND", help="set: the run command; empty removes it")
    parser.add_argument(
        "--suggested", action="store_true", help="set: use the suggestions for unset commands"
    )


async def run_command(args: argparse.Namespace) -> int:
    if (args.action == "set") != (args.suggested or args.setup is not None or args.run is not None):
        args.usage_error("`set` goes with --setup, --run or --suggested")
    async with open_context(args) as context:
        thread_params = ThreadParams(thread_id=context.thread.id)
        if args.action == "run":
            await context.client.call(setup_service.run_setup, thread_params)
            state = await follow_setup(context, context.thread)
            return print_result(args, state, f"Setup {state.status}.")
        if args.action == "skip":
            await context.client.call(setup_service.skip_setup, thread_params)
            await context.client.app.workspaces.commands.wait_until_ended(context.thread.id, "setup")
        if args.action == "set":
            await _set_commands(context, args)
        await _print_commands(context, args)
    return 0


async def _set_commands(context: CommandContext, args: argparse.Namespace) -> None:
    values = {"setupCommand": args.setup, "runCommand": args.run}
    if args.suggested:
        result = await context.client.call(
            setup_service.read_commands, ProjectParams(project_id=context.project.id)
        )
        current, suggested = result.model_dump(), result.suggested.model_dump()
        values = {
            key: current[key] or suggested[key] if value is None else value for key, value in values.items()
        }
    method = setup_service.configure_commands
    await context.client.call(method, method.parse_params({"projectId": context.project.id, **values}))


async def _print_commands(context: CommandContext, args: argparse.Namespace) -> None:
    client = context.client
    commands = await client.call(setup_service.read_commands, ProjectParams(project_id=context.project.id))
    state = await client.call(setup_service.read_setup, SetupReadParams(thread_id=context.thread.id))
    port = client.app.workspaces.commands.ensure_port(context.thread.id)
    if args.json:
        print_json(commands.model_dump() | {"port": port, "setup": state})
        return
    rows = {
        "setup": _format_command(commands.setup_command, commands.suggested.setup_command),
        "run": _format_command(commands.run_command, commands.suggested.run_command),
        "port": str(port),
        "status": " ".join(filter(None, [state.status and f"{state.status}.", state.error_message])),
    }
    for name, value in rows.items():
        if value:
            print(escape_control_characters(f"{name:<7} {value}"))


def _format_command(command: str | None, suggestion: str | None) -> str:
    return command or (f"none; suggested: {suggestion}" if suggestion else "none")
