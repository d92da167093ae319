"""The paths in a repository whose changes affect status and diffs."""

import contextlib
import os
from typing import Literal, NamedTuple

from core.adapters.git.repository import GitRepository
from core.adapters.git.worktrees import get_common_directory
from core.domain.paths import is_within, iter_parents

type GitStateKind = Literal["index", "refs", "ignores"]

_HEAD_STATE_NAMES = (
    b"HEAD",
    b"MERGE_HEAD",
    b"CHERRY_PICK_HEAD",
    b"REVERT_HEAD",
    b"rebase-merge",
    b"rebase-apply",
)


class GitStatePaths(NamedTuple):
    """Absolute paths of a repository's state: single files, and the directory trees that store refs."""

    files: dict[bytes, GitStateKind]
    ref_trees: list[bytes]

    @classmethod
    def from_repository(cls, repository: GitRepository) -> GitStatePaths:
        """Return the paths of `repository`. A linked worktree has its own index and HEAD, and shares the rest."""
        git_directory, common_directory = repository.git_dir, get_common_directory(repository)
        files: dict[bytes, GitStateKind] = {
            os.path.join(git_directory, name): "refs" for name in _HEAD_STATE_NAMES
        }
        files[os.path.join(git_directory, b"index")] = "index"
        files[os.path.join(common_directory, b"packed-refs")] = files[
            os.path.join(common_directory, b"config")
        ] = "refs"
        files[os.path.join(common_directory, b"info")] = files[
            os.path.join(common_directory, b"info/exclude")
        ] = "ignores"
        for directory in iter_parents(repository.workspace):
            if is_within(directory, repository.root):
                files[os.path.join(directory, b".gitignore")] = "ignores"
        trees = [
            os.path.join(common_directory, b"refs"),
            *(os.path.join(directory, b"reftable") for directory in {git_directory, common_directory}),
        ]
        return cls(files, trees)

    def get_parent_directories(self) -> set[bytes]:
        return {os.path.dirname(file) for file in self.files}

    def classify_path(self, path: bytes) -> GitStateKind | None:
        """Return the kind of git state that `path` stores, or None."""
        if path in self.files:
            return self.files[path]
        is_ref = any(is_within(path, tree) for tree in self.ref_trees) and not path.endswith(b".lock")
        return "refs" if is_ref else None


def list_subdirectories(directory: bytes) -> list[bytes]:
    with contextlib.suppress(OSError), os.scandir(directory) as entries:
        return [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    return []
