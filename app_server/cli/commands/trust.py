"""Allow Workbench to change this project and to run its code.

Trust lets git run the repository's hooks and filters, and allows edits, tests, terminals and agents.
Until then Workbench only reads."""

import argparse
import os

from app_server.cli.context import open_client, resolve_context
from app_server.cli.output import print_result
from core.application.projects import project_service
from protocol.project import ProjectUpdateParams

EXAMPLES = ["workbench trust", "workbench trust ~/code/app", "workbench trust --revoke"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", default=".", metavar="PATH", help="a directory in the project")
    parser.add_argument("--revoke", action="store_true", help="make it untrusted again")


async def run_command(args: argparse.Namespace) -> int:
    async with open_client(args) as client:
        context = await resolve_context(client, os.path.join(args.directory, args.path))
        params = ProjectUpdateParams(
            project_id=context.project.id, trust_state="untrusted" if args.revoke else "trusted"
        )
        result = await client.call(project_service.update_project, params)
    return print_result(args, result, f"{result.project.canonical_path} is now {result.project.trust_state}.")
