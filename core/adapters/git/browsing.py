"""Opens any directory, in a repository or not, so that git can list its files and apply ignore rules."""

import os
from pathlib import Path

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.path_resolution import find_checkout_root
from core.adapters.git.patches import create_bare_repository
from core.adapters.git.repository import GitRepository, open_repository
from core.adapters.git.runner import GitRunner


async def open_for_browsing(directory: bytes, data_directory: Path) -> tuple[GitRepository, bool]:
    """Return an untrusted repository for `directory`, and whether it is the user's own repository.

    If `directory` is in no repository, or is wholly ignored by it, it becomes the work tree of an empty
    repository in `data_directory`.
    """
    if find_checkout_root(directory):
        repository = await open_repository(directory, trusted=False)
        if not repository.prefix or not await repository.git.run(
            "check-ignore", "--", b"./" + repository.prefix.rstrip(b"/"), ok_codes=(0, 1)
        ):
            return repository, True
    empty_git_dir = data_directory / "empty.git"
    if not (empty_git_dir / "config").exists():
        create_bare_repository(empty_git_dir, "sha1")
    with ConfinedDirectory(directory):
        git = GitRunner(
            directory,
            {"GIT_DIR": str(empty_git_dir), "GIT_WORK_TREE": os.fsdecode(directory)},
            {"core.fsmonitor": ""},
        )
    return GitRepository(git, directory, b"", bytes(empty_git_dir), "sha1", False, frozenset()), False
