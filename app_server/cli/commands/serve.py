"""Serve JSON-RPC on standard input and output."""

import argparse

from app_server.transport.stdio import serve_stdio

EXAMPLES = ["workbench serve", "workbench serve --database ./scratch.sqlite3"]


async def run_command(args: argparse.Namespace) -> int:
    await serve_stdio(args.database)
    return 0
