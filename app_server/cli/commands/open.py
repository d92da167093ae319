"""Show the Inspector in your browser.

The first line of output is its URL. Keep the URL private: it grants shell access.
"""

import argparse
import asyncio
import os
import sys

from app_server.cli.context import resolve_context
from app_server.cli.output import print_json
from app_server.daemon.control import start_daemon
from app_server.daemon.messages import DaemonOpenParams
from app_server.local import open_local_client
from app_server.transport.base import create_stop_event, raise_file_descriptor_limit
from app_server.transport.browser.bridge import WebSocketBridge
from app_server.transport.browser.launcher import open_in_browser
from app_server.transport.browser.listener import create_listener
from app_server.transport.browser.site import InspectorSite
from core.adapters.environment import make_child_environment
from protocol.paths import to_wire

EXAMPLES = [
    "workbench open",
    "workbench open --detach ~/code/shop",
    "workbench open --no-browser --port 8765",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="?", default=".", metavar="PATH", help="the project (default: the current directory)"
    )
    parser.add_argument(
        "--detach",
        action="store_true",
        help="use the background server and return; agents and terminals outlive this shell",
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the URL")
    parser.add_argument(
        "--port", type=_parse_port, metavar="N", help="default: the previous port, or any free port"
    )


async def run_command(args: argparse.Namespace) -> int:
    await (_open_in_background if args.detach else _serve_in_foreground)(args)
    return 0


async def _open_in_background(args: argparse.Namespace) -> None:
    async with open_local_client(args.database) as client:
        context = await resolve_context(client, os.path.join(args.directory, args.path))
    params = DaemonOpenParams(
        project_id=context.project.id,
        thread_id=context.thread.id,
        port=args.port,
        launch_browser=not args.no_browser,
        environment={
            to_wire(os.fsencode(name)): to_wire(os.fsencode(value))
            for name, value in make_child_environment().items()
        },
    )
    with start_daemon(args.database) as daemon:
        url = daemon.call("daemon/open", params.model_dump())["url"]
    _print_url(url, "`workbench daemon stop` stops it.", as_json=args.json)


async def _serve_in_foreground(args: argparse.Namespace) -> None:
    raise_file_descriptor_limit()
    stop_event = create_stop_event()
    async with open_local_client(args.database) as client:
        context = await resolve_context(client, os.path.join(args.directory, args.path))
        listener = create_listener(args.port, client.app.database.data_directory)
        site = InspectorSite(listener.getsockname()[1])
        bridge = WebSocketBridge(client.app, site, stop_event)
        url = site.build_url(context.project.id, context.thread.id)
        async with bridge.serve_connections(listener):
            _print_url(url, "Press Ctrl-C to stop it.", as_json=args.json)
            if not args.no_browser:
                browser_task = asyncio.create_task(open_in_browser(url, bridge.client_connected))
                client.session.on_close.callback(browser_task.cancel)
            await stop_event.wait()


def _print_url(url: str, stop_hint: str, *, as_json: bool) -> None:
    if as_json:
        print_json({"url": url})
    else:
        print(url)
    sys.stdout.flush()
    if sys.stderr.isatty():
        print(f"Workbench is running at that address. {stop_hint}", file=sys.stderr)


def _parse_port(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 65535):
        raise argparse.ArgumentTypeError(f"expected a port from 0 to 65535, got {text!a}")
    return int(text)
