"""Reads a repository's configuration files. The values may be credentials, so they are never stored or sent."""

import os
import re
from collections import defaultdict
from typing import NamedTuple

from core.adapters.files.stat_cache import StatCache, read_stat_snapshot
from core.adapters.git.repository import GitRepository
from core.adapters.git.worktrees import get_common_directory

_INCLUDE_KEY = re.compile(rb"(?s)include(if\..*)?\.path")


class GitConfig(NamedTuple):
    values: dict[bytes, list[bytes]]
    # The files that git read, and those that it would read if they existed.
    files: frozenset[bytes]

    def get_path(self, repository: GitRepository, key: bytes, default: bytes) -> bytes:
        """Return the absolute path that the lower-case `key` names, or `default` if it is not set."""
        values = self.values.get(key)
        return os.path.join(repository.root, os.path.expanduser(values[-1])) if values else default


_cache = StatCache[GitConfig]()


def get_user_file_path(name: bytes) -> bytes:
    """Return the path of the file `name` in the user's git configuration directory."""
    directory = os.environb.get(b"XDG_CONFIG_HOME") or os.path.expanduser(b"~/.config")
    return os.path.join(directory, b"git", name)


async def read_config_files(repository: GitRepository) -> GitConfig:
    """Return the configuration. Git runs only if one of its files has changed since the last call."""
    default_files = frozenset(
        [
            # An `includeIf "onbranch:"` depends on HEAD.
            *(os.path.join(repository.git_dir, name) for name in (b"HEAD", b"config.worktree")),
            os.path.join(get_common_directory(repository), b"config"),
            os.environb.get(b"GIT_CONFIG_GLOBAL") or os.path.expanduser(b"~/.gitconfig"),
            get_user_file_path(b"config"),
        ]
    )
    previous = _cache.get_last_value(repository.git_dir)
    snapshot = read_stat_snapshot(previous.files if previous else default_files)
    return await _cache.get_value(
        repository.git_dir, snapshot, lambda: _list_config(repository, default_files)
    )


async def _list_config(repository: GitRepository, default_files: frozenset[bytes]) -> GitConfig:
    fields = (await repository.git.run("config", "-z", "--list", "--show-origin")).split(b"\0")
    values, files = defaultdict(list), set(default_files)
    for origin, entry in zip(fields[0::2], fields[1::2], strict=False):
        # Other origins are the environment's overrides, such as those for an untrusted project.
        if not origin.startswith(b"file:"):
            continue
        file = os.path.join(repository.root, origin.removeprefix(b"file:"))
        key, _, value = entry.partition(b"\n")
        files.add(file)
        values[key].append(value)
        if _INCLUDE_KEY.fullmatch(key):
            files.add(os.path.join(os.path.dirname(file), os.path.expanduser(value)))
    return GitConfig(dict(values), frozenset(files))
