"""The inputs of a status that file events inside the workspace do not name."""

import os

from core.adapters.files.stat_cache import StatCache, read_stat_snapshot
from core.adapters.git.config import get_user_file_path, read_config_files
from core.adapters.git.repository import GitRepository
from core.adapters.git.worktrees import get_common_directory
from core.domain.paths import is_within, iter_parents

_tokens = StatCache[object]()


async def get_settings_token(repository: GitRepository) -> object:
    """Return an object that stays the same until the configuration, or attributes outside the workspace, change."""
    config = await read_config_files(repository)
    files = [
        *config.files,
        config.get_path(repository, b"core.attributesfile", get_user_file_path(b"attributes")),
        os.path.join(get_common_directory(repository), b"info/attributes"),
        *(
            os.path.join(directory, b".gitattributes")
            for directory in iter_parents(repository.workspace)
            if is_within(directory, repository.root)
        ),
    ]

    async def create_token() -> object:
        return object()

    return await _tokens.get_value(repository.workspace, read_stat_snapshot(files), create_token)


def find_status_path(repository: GitRepository, path: bytes) -> bytes:
    """Return the path whose status covers `path`: the outermost nested repository above it, or else `path`."""
    nested_repositories = (
        directory
        for directory in iter_parents(path)
        if os.path.lexists(os.path.join(repository.workspace, directory, b".git"))
    )
    return min(nested_repositories, key=len, default=path)
