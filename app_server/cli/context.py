"""The client, project and Thread that a command works with, resolved from its working directory."""

import argparse
import asyncio
import contextlib
import os
import signal
from collections.abc import AsyncIterator
from typing import NamedTuple

from app_server.cli.output import print_notice, print_status_line
from app_server.local import LocalClient, open_local_client
from app_server.transport.base import handle_signals
from core.adapters.files.path_resolution import canonicalize_path
from core.application.projects import thread_service
from protocol.base import WireModel
from protocol.errors import WorkbenchError
from protocol.lifecycle import ChangeProgress, ServerWaiting
from protocol.paths import from_wire, to_wire
from protocol.project import Project
from protocol.thread import Thread, WorkspaceOpenParams


class CommandContext(NamedTuple):
    """A command's client, project and Thread. `directory` is its absolute working directory, in wire form."""

    client: LocalClient
    project: Project
    thread: Thread
    directory: str

    def to_workspace_path(self, argument: str) -> str:
        """Convert the command-line path `argument` to a workspace-relative path in wire form."""
        if not argument:
            raise WorkbenchError(
                "INVALID_REQUEST", "An empty argument is not a path. For the current directory, use `.`"
            )
        absolute_path = os.path.join(from_wire(self.directory), os.fsencode(argument))
        parent, name = os.path.split(os.path.normpath(absolute_path))
        if os.path.isabs(argument):
            parent = canonicalize_path(parent)
        return to_wire(os.path.relpath(os.path.join(parent, name), from_wire(self.thread.workspace_path)))

    def path_exists(self, path: str) -> bool:
        """Return whether the workspace-relative `path` exists, without following a final symlink."""
        return os.path.lexists(from_wire(os.path.join(self.thread.workspace_path, path)))

    def to_display_path(self, path: str) -> str:
        """Convert the workspace-relative `path` to one relative to the working directory."""
        if self.directory == self.thread.workspace_path:
            return path
        return os.path.relpath(os.path.join(self.thread.workspace_path, path), self.directory)


@contextlib.asynccontextmanager
async def open_client(args: argparse.Namespace) -> AsyncIterator[LocalClient]:
    """Yield an in-process client. SIGTERM and SIGHUP cancel the command as Ctrl-C does, so cleanup runs."""
    if command_task := asyncio.current_task():
        handle_signals(command_task.cancel, signal.SIGTERM, signal.SIGHUP)
    async with open_local_client(args.database) as client:
        client.listeners.append(_print_progress)
        yield client


def _print_progress(notification: WireModel) -> None:
    if isinstance(notification, ServerWaiting):
        print_notice(notification.message)
    elif isinstance(notification, ChangeProgress):
        completed_count, total_count = notification.completed_count, notification.total_count
        print_status_line(
            f"Changed {completed_count:,} of {total_count:,} paths" if completed_count < total_count else ""
        )


async def resolve_context(client: LocalClient, directory: str) -> CommandContext:
    """Return the context for `directory`, registering its repository as an untrusted project if it is new."""
    try:
        path = to_wire(canonicalize_path(os.fsencode(directory)))
    except FileNotFoundError:
        raise WorkbenchError(
            "FILE_NOT_FOUND", "The current directory no longer exists. Change to the project's directory."
        ) from None
    opened = await client.call(thread_service.open_workspace, WorkspaceOpenParams(path=path))
    return CommandContext(client, opened.project, opened.thread, path)


@contextlib.asynccontextmanager
async def open_context(args: argparse.Namespace) -> AsyncIterator[CommandContext]:
    """Yield the context for `args.directory`, with a client on `args.database`."""
    async with open_client(args) as client:
        yield await resolve_context(client, args.directory)
