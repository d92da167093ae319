"""Reads digests of a repository's configuration and hooks. The values themselves may be credentials."""

import contextlib
import hashlib
import os
import re
from collections import defaultdict

from core.adapters.git.config import read_config_files
from core.adapters.git.repository import GitRepository
from core.adapters.git.worktrees import get_common_directory
from protocol.limits import MIB
from protocol.paths import to_wire

_MAX_HOOK_BYTES = MIB
_URL_USERINFO = re.compile(r"(?<=://)[^/]*@")


async def read_config_and_hooks(repository: GitRepository) -> tuple[dict[str, str], dict[str, str]]:
    """Return the digest of each config key's values, and of each executable hook by name."""
    config = await read_config_files(repository)
    values_by_key: defaultdict[str, list[bytes]] = defaultdict(list)
    for key, values in config.values.items():
        values_by_key[_URL_USERINFO.sub("", to_wire(key))] += values
    default_directory = os.path.join(get_common_directory(repository), b"hooks")
    return (
        {key: _hash_content(b"\0".join(values)) for key, values in values_by_key.items()},
        _hash_hooks(config.get_path(repository, b"core.hookspath", default_directory)),
    )


def _hash_hooks(directory: bytes) -> dict[str, str]:
    digests = {}
    with contextlib.suppress(OSError):
        # No hook name has a dot, which excludes git's `.sample` files.
        for name in (name for name in os.listdir(directory) if b"." not in name):
            path = os.path.join(directory, name)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                with contextlib.suppress(OSError), open(path, "rb") as file:
                    digests[to_wire(name)] = _hash_content(file.read(_MAX_HOOK_BYTES))
    return digests


def _hash_content(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
