"""Detects changes to the user's global ignore file (`core.excludesFile`).

The file is polled: it is often a symlink or in a directory that does not exist yet, and on macOS a watch on
the home directory would be recursive.
"""

import contextlib
import os

from core.adapters.files.stat_cache import StatSnapshot, read_stat_snapshot
from core.adapters.git.config import get_user_file_path, read_config_files
from core.adapters.git.repository import GitRepository
from protocol.errors import WorkbenchError


class GlobalIgnoreFile:
    def __init__(self, repository: GitRepository) -> None:
        self._repository = repository
        self._path = get_user_file_path(b"ignore")
        self._snapshot: StatSnapshot = {}

    async def has_changed(self) -> bool:
        """Return whether the file, or the path configured for it, changed since the last call."""
        with contextlib.suppress(WorkbenchError, OSError):
            config = await read_config_files(self._repository)
            self._path = config.get_path(
                self._repository, b"core.excludesfile", get_user_file_path(b"ignore")
            )
        previous, self._snapshot = self._snapshot, read_stat_snapshot(filter(os.path.isfile, [self._path]))
        return previous != self._snapshot
