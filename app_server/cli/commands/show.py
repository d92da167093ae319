"""Print a file from a commit.

If standard output is not a terminal, the exact bytes are written."""

import argparse
import base64
import sys

from app_server.cli.context import CommandContext, open_context
from app_server.cli.output import escape_multiline_text, open_pager, print_json
from app_server.cli.path_arguments import reject_nested_repository_path
from core.application.git import log_service
from protocol.commit import GitShowParams
from protocol.errors import WorkbenchError
from protocol.file import FileReadResult

EXAMPLES = ["workbench show src/app.py", "workbench show logo.png --ref main > old-logo.png"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="FILE")
    parser.add_argument("--ref", default="HEAD", help="a branch, tag or commit; default: HEAD")


async def run_command(args: argparse.Namespace) -> int:
    is_raw = not args.json and not sys.stdout.isatty()
    async with open_context(args) as context:
        params = GitShowParams(
            thread_id=context.thread.id,
            path=context.to_workspace_path(args.path),
            ref=args.ref,
            encoding="base64" if is_raw else "utf-8",
        )
        with open_pager(not args.json) as output:
            while True:
                result = await _read_page(context, params)
                if args.json:
                    print_json(result)
                elif is_raw:
                    sys.stdout.buffer.write(base64.b64decode(result.file.content))
                else:
                    output.write(escape_multiline_text(result.file.content))
                if result.file.next_offset is None:
                    return 0
                params.offset = result.file.next_offset


async def _read_page(context: CommandContext, params: GitShowParams) -> FileReadResult:
    try:
        return await context.client.call(log_service.show_file, params)
    except WorkbenchError as error:
        if error.code == "FILE_NOT_FOUND":
            reject_nested_repository_path(context, params.path)
            if not context.path_exists(params.path):
                error.message += " Name a ref with --ref. `workbench diff --commit REF` shows a commit."
        raise
