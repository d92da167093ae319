"""Locates the hooks that git runs."""

import os
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from core.adapters.git.repository import GitRepository, open_repository
from core.adapters.git.worktrees import get_common_directory, list_registered_worktrees

# pre-commit and lint-staged restore the edits that they stashed on SIGINT, but not on SIGTERM.
HOOK_CLEANUP_TIMEOUT_SECONDS = 10
COMMIT_HOOKS = (
    "pre-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "post-index-change",
    "reference-transaction",
)
BRANCH_HOOKS = (
    *COMMIT_HOOKS,
    "pre-merge-commit",
    "post-merge",
    "pre-rebase",
    "post-rewrite",
    "post-checkout",
)


async def _get_hooks_path(repository: GitRepository) -> bytes:
    """Return the hooks directory, which is absolute or relative to `repository.root`."""
    return (await repository.git.run("rev-parse", "--git-path", "hooks")).removesuffix(b"\n")


class ProgramConfig(NamedTuple):
    """Which kinds of program the configuration names."""

    has_hooks_path: bool
    has_configured_hooks: bool
    # Whether there is a clean filter other than git-lfs, which is lossless.
    has_lossy_filter: bool


async def read_program_config(repository: GitRepository) -> ProgramConfig:
    pattern = r"^(core\.hookspath|hook\..*\.event|filter\..*)$"
    keys = (
        await repository.git.run("config", "--name-only", "--get-regexp", pattern, ok_codes=(0, 1))
    ).splitlines()
    return ProgramConfig(
        b"core.hookspath" in keys,
        any(key.startswith(b"hook.") for key in keys),
        any(key.startswith(b"filter.") and not key.startswith(b"filter.lfs.") for key in keys),
    )


async def has_hooks(
    repository: GitRepository, names: Collection[str], config: ProgramConfig | None = None
) -> bool:
    """Return whether a hook in `names` is installed, or any hook is defined in the configuration."""
    config = config or await read_program_config(repository)
    directory = (
        os.path.join(repository.root, await _get_hooks_path(repository))
        if config.has_hooks_path
        else os.path.join(get_common_directory(repository), b"hooks")
    )
    return config.has_configured_hooks or any(
        os.access(os.path.join(directory, name.encode()), os.X_OK) for name in names
    )


async def list_untracked_hook_files(repository: GitRepository) -> list[bytes]:
    """Return the untracked files under a relative `core.hooksPath`, which a new worktree lacks."""
    path = os.path.normpath(await _get_hooks_path(repository))
    if os.path.isabs(path) or path.split(b"/")[0] in (b".", b"..", b".git"):
        return []
    listing = await repository.git.run("ls-files", "-z", "--others", "--", b":(literal)" + path)
    return listing.split(b"\0")[:-1]


async def inherit_hooks(repository: GitRepository) -> GitRepository:
    """Return `repository`, set to run the hooks of `find_inherited_hooks` if there are any."""
    if directory := await find_inherited_hooks(repository):
        return replace(repository, git=repository.git.with_overrides(config={"core.hooksPath": directory}))
    return repository


async def find_inherited_hooks(repository: GitRepository) -> str | None:
    """Return the main worktree's hooks directory if it is untracked and this linked worktree lacks it.

    Git resolves a relative `core.hooksPath` in each worktree, and skips all hooks if it is absent.
    """
    if get_common_directory(repository) == os.path.realpath(repository.git_dir):
        return None
    path = await _get_hooks_path(repository)
    if os.path.isdir(os.path.join(repository.root, path)):
        return None
    main_root = next(iter(await list_registered_worktrees(repository)))
    directory = os.path.join(main_root, path)
    if not os.path.isdir(directory) or not os.path.lexists(os.path.join(main_root, b".git")):
        return None
    main_worktree = await open_repository(main_root, trusted=False)
    tracked = await main_worktree.git.run("ls-files", "-z", "--", b":(literal)" + path)
    return None if tracked else os.fsdecode(directory)
