"""Opens a URL that contains a secret in the user's browser, without exposing it to other users."""

import asyncio
import html
import os
import sys
import tempfile
import threading
import webbrowser
from pathlib import Path


async def open_in_browser(url: str, client_connected: asyncio.Event) -> None:
    """Open `url` in the browser. A redirect file, if needed, exists until `client_connected` is set."""
    if sys.platform == "darwin":
        # The URL is passed in an Apple event, not on a command line.
        _launch_browser(url)
    elif any(os.environ.get(name) for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")):
        # Every user can read a command line, so the browser gets a private file that redirects.
        # A snap-packaged browser has a private /tmp and cannot read hidden files.
        directory = Path.home() if os.path.isdir("/snap") else None
        with tempfile.NamedTemporaryFile(
            "w", prefix="workbench-open-", suffix=".html", dir=directory
        ) as redirect_file:
            redirect_file.write(
                f'<!doctype html><meta http-equiv="refresh" content="0; url={html.escape(url)}">'
            )
            redirect_file.flush()
            _launch_browser(Path(redirect_file.name).as_uri())
            await client_connected.wait()


def _launch_browser(url: str) -> None:
    # Some browsers return only when they quit, which must not block this process's exit.
    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
