"""Clone a repository as an untrusted project, and print its directory."""

import argparse
import os

from app_server.cli.context import open_client
from app_server.cli.output import print_result
from core.application.search import clone_service
from protocol.errors import WorkbenchError
from protocol.project import ProjectCloneParams

EXAMPLES = ["workbench clone https://github.com/encode/httpx", "workbench clone URL ./copy --commit ID"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL")
    parser.add_argument(
        "path", nargs="?", metavar="PATH", help="a new directory; by default one in your data directory"
    )
    parser.add_argument("--commit", metavar="ID", help="a full commit id, as a search report cites")


async def run_command(args: argparse.Namespace) -> int:
    path = args.path and os.path.abspath(os.path.join(args.directory, args.path))
    if not args.url.startswith(("https://", "http://")):
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"URL is {args.url!r}; expected an http(s) URL such as https://github.com/OWNER/NAME.",
        )
    params = ProjectCloneParams(url=args.url, commit=args.commit, path=path)
    async with open_client(args) as client:
        result = await client.call(clone_service.clone_project, params)
    return print_result(args, result, result.project.canonical_path)
