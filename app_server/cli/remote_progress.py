"""Shows the progress of a fetch, pull or push on standard error."""

import contextlib
from collections.abc import Iterator

from app_server.cli.output import print_status_line
from app_server.local import LocalClient
from protocol.base import WireModel
from protocol.remote import GitProgress


@contextlib.contextmanager
def show_progress(client: LocalClient) -> Iterator[None]:
    """Show the latest `git.progress` on one line of a terminal, and erase it afterwards."""
    client.listeners.append(_print_progress)
    try:
        yield
    finally:
        client.listeners.remove(_print_progress)
        print_status_line("")


def _print_progress(notification: WireModel) -> None:
    if isinstance(notification, GitProgress):
        print_status_line(notification.text)
