"""Start, stop or show the background server.

It records terminal agents and serves `open --detach`. It starts on demand and exits when idle.
Stopping it ends the terminals and agents that it started."""

import argparse

EXAMPLES = ["workbench daemon status", "workbench daemon start", "workbench daemon stop"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=["start", "stop", "status"], default="status", help="default: status"
    )
    # The listening socket and the lock, which `launch_daemon` passes to the server's own process.
    parser.add_argument("--descriptors", nargs=2, type=int, help=argparse.SUPPRESS)


async def run_command(args: argparse.Namespace) -> int:
    if args.descriptors:
        from app_server.daemon.server import serve_daemon

        await serve_daemon(args.database, *args.descriptors)
        return 0

    from app_server.cli.output import print_result
    from app_server.daemon import control

    if args.action == "stop":
        was_running = control.stop_daemon(args.database)
        message = "Stopped the background server." if was_running else "The background server is not running."
        return print_result(args, {"stopped": was_running}, message)
    if args.action == "start":
        with control.start_daemon(args.database) as client:
            status = control.request_status(client)
    elif found_status := control.find_daemon_status(args.database):
        status = found_status
    else:
        return print_result(args, {"running": False}, "The background server is not running.")
    return print_result(
        args,
        {"running": True, **status.model_dump()},
        f"The background server is running: version {status.version}, process {status.process_id}. "
        f"Active Turns: {status.turn_count}, terminals: {status.terminal_count}, browsers: {status.browser_count}.",
    )
