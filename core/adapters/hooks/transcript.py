"""Follows the JSON Lines file in which an agent logs its session."""

import contextlib
import os

from core.adapters.hooks.settings_files import get_hooks_path
from core.domain.hooks.agents import AGENTS
from protocol.limits import MIB

_MAX_READ_BYTES = MIB


def get_copilot_transcript_path(session_id: str) -> str:
    """Return the path of a Copilot CLI session's transcript, which its hooks name only when a prompt ends."""
    home = get_hooks_path(AGENTS["copilot"]).parents[1]
    return os.path.join(home, "session-state", os.path.basename(session_id), "events.jsonl")


class TranscriptReader:
    """Reads the lines that are appended to `path` after the reader is created."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._offset = 0
        with contextlib.suppress(OSError, ValueError):
            self._offset = os.path.getsize(path)

    def read_new_lines(self) -> list[bytes]:
        """Return the next complete lines. A line longer than `_MAX_READ_BYTES` is returned in parts."""
        try:
            with open(os.open(self._path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
                data = os.pread(file.fileno(), _MAX_READ_BYTES, self._offset)
        except OSError, ValueError:
            return []
        length = data.rfind(b"\n") + 1 or (len(data) if len(data) == _MAX_READ_BYTES else 0)
        self._offset += length
        return data[:length].splitlines()
