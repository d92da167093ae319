"""Report an event of a terminal agent. Agents run this; `workbench hooks install` sets it up.

It reads the agent's JSON on standard input, prints nothing, and always exits with status 0."""

import argparse

from app_server.hook.client import run_hook

EXAMPLES = ["workbench hook claude < event.json", "workbench hook copilot preToolUse < event.json"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help="the agent's name")
    parser.add_argument("event", nargs="?", metavar="EVENT", help="default: the event that the JSON names")


async def run_command(args: argparse.Namespace) -> int:
    """Run the hook. `main` calls `run_hook` directly unless a global option is abbreviated."""
    run_hook([args.agent, *filter(None, [args.event])], args.database and str(args.database))
