"""Serve search and read-only review to an agent, over MCP on standard input and output.

The review tools work on the current directory."""

import argparse
import contextlib
import os

from app_server.cli.context import open_client, resolve_context
from app_server.transport.base import raise_file_descriptor_limit
from core.application.runtime.records import get_thread
from protocol.errors import WorkbenchError

EXAMPLES = ["workbench mcp", "workbench -C ~/src/app mcp"]


async def run_command(args: argparse.Namespace) -> int:
    raise_file_descriptor_limit()
    from app_server.mcp_server import serve_mcp  # The SDK is slow to import, and --help loads every command.

    async with open_client(args) as client:

        async def get_thread_id() -> str:
            thread = (await resolve_context(client, args.directory)).thread
            # An agent that Workbench started reads the comments and test results of its own Thread.
            if own_thread_id := os.environ.get("DEEPCODE_THREAD_ID"):
                with contextlib.suppress(WorkbenchError):
                    own_thread = get_thread(client.app.database, own_thread_id)
                    thread = own_thread if own_thread.workspace_path == thread.workspace_path else thread
            return thread.id

        await serve_mcp(client, get_thread_id)
    return 0
