"""Call any method of the protocol and print its result as JSON.

A `threadId` or `projectId` that the method needs is filled in from the current directory."""

import argparse
import os
import sys

from app_server.cli.context import open_client, resolve_context
from app_server.cli.output import print_json
from app_server.transport import jsonrpc
from core.application.runtime.method import find_method
from protocol.limits import MAX_MESSAGE_BYTES

EXAMPLES = [
    "workbench call project/list",
    """workbench call file/read '{"path": "README.md"}'""",
    "workbench call file/write - < params.json",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("method", metavar="METHOD")
    parser.add_argument(
        "params", nargs="?", default="{}", metavar="JSON", help="an object, or - for standard input"
    )
    parser.set_defaults(json=True)


async def run_command(args: argparse.Namespace) -> int:
    method = find_method(args.method)
    params_json = (
        sys.stdin.buffer.read(MAX_MESSAGE_BYTES + 1) if args.params == "-" else os.fsencode(args.params)
    )
    if len(params_json) > MAX_MESSAGE_BYTES:
        raise jsonrpc.make_request_too_large_error()
    params = jsonrpc.decode_message(params_json)
    jsonrpc.require_serializable(params)
    async with open_client(args) as client:
        required_names = {field.alias for field in method.params.model_fields.values() if field.is_required()}
        if isinstance(params, dict) and (
            missing_names := required_names & {"threadId", "projectId"} - params.keys()
        ):
            context = await resolve_context(client, args.directory)
            ids = {"threadId": context.thread.id, "projectId": context.project.id}
            params |= {name: value for name, value in ids.items() if name in missing_names}
        print_json(await client.call(method, method.parse_params(params)))
    return 0
