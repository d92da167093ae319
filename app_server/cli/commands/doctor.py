"""Check git, the database and the undo store."""

import argparse

from app_server.cli.context import open_client
from app_server.cli.output import Colorizer, print_json
from core.application.projects import doctor_service
from protocol.base import NoParams

EXAMPLES = ["workbench doctor"]


async def run_command(args: argparse.Namespace) -> int:
    async with open_client(args) as client:
        result = await client.call(doctor_service.run_checks, NoParams())
    if args.json:
        print_json(result)
    else:
        colorize = Colorizer()
        for check in result.checks:
            print(
                colorize("ok  ", "green") if check.ok else colorize("FAIL", "red"),
                f"{check.name:<10}",
                colorize(check.detail),
            )
    return 0 if all(check.ok for check in result.checks) else 1
