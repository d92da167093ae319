"""Record each prompt of a terminal agent as a Turn, through the agent's own hooks.

  install     add the hooks to the settings of the agents that are found, or of those named
  uninstall   remove them
  status      show where they are installed
  end         end the agents' active Turns in this workspace, without stopping the agents

The rest of each settings file stays as written. Hooks record only in trusted projects."""

import argparse
import typing

from app_server.cli.context import open_client, open_context
from app_server.cli.output import escape_control_characters, print_json, print_notice
from app_server.cli.turn_summary import format_turn_title, list_workspace_turns
from core.application.hooks import install_service
from protocol.hook import AgentHooks, HookAgent, HooksParams

EXAMPLES = ["workbench hooks install", "workbench hooks uninstall codex", "workbench hooks status"]
_METHODS = {
    "install": install_service.install_hooks,
    "uninstall": install_service.uninstall_hooks,
    "status": install_service.get_hooks_status,
}
_AGENT_NAMES = typing.get_args(HookAgent)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=[*_METHODS, "end"], default="status", help="default: status"
    )
    parser.add_argument(
        "agents", nargs="*", choices=_AGENT_NAMES, metavar="AGENT", help=", ".join(_AGENT_NAMES)
    )


async def run_command(args: argparse.Namespace) -> int:
    if args.action == "end":
        return await _end_turns(args)
    async with open_client(args) as client:
        result = await client.call(_METHODS[args.action], HooksParams(agents=args.agents or None))
    if args.json:
        print_json(result)
    elif not result.agents:
        print_notice(f"no agent was found. Name the ones to set up: {', '.join(_AGENT_NAMES)}.")
    else:
        for hooks in result.agents:
            _print_agent(hooks, args.action)
    return 0 if result.agents and not any(hooks.error for hooks in result.agents) else 1


def _print_agent(hooks: AgentHooks, action: str) -> None:
    label, detail = hooks.state.replace("_", " "), hooks.notice
    if hooks.error:
        label, detail = "error", f"{'Not read' if action == 'status' else 'Left untouched'}: {hooks.error}."
    elif hooks.state == "outdated":
        detail = f"Run `workbench hooks install {hooks.agent}` to update the hooks."
    elif action == "uninstall" and hooks.is_changed:
        label = "removed"
    elif hooks.state == "not_installed" and not hooks.is_detected:
        label = "not found"
    print(escape_control_characters(f"{hooks.agent:<10}{label:<15}{hooks.path}"))
    if detail:
        print(escape_control_characters(f"{'':<10}{detail}"))


async def _end_turns(args: argparse.Namespace) -> int:
    from core.application.turns import turn_service
    from protocol.turn import TurnParams

    async with open_context(args) as context:
        ended_turns = []
        for turn in await list_workspace_turns(context, 500):
            if (
                turn.source == "hook"
                and not turn.completed_at
                and turn.agent in (args.agents or _AGENT_NAMES)
            ):
                params = TurnParams(thread_id=turn.thread_id, turn_id=turn.id)
                ended_turns.append((await context.client.call(turn_service.interrupt_turn, params)).turn)
    if args.json:
        print_json({"turns": ended_turns})
        return 0
    for turn in ended_turns:
        print(escape_control_characters(f"Ended the Turn of {turn.agent}: {format_turn_title(turn)}"))
    if not ended_turns:
        print("No terminal agent has an active Turn in this workspace.")
    return 0
