"""Scans a workspace, and each nested repository under its own ignore rules.

Git is queried only for which paths are tracked and which others are ignored. Its own listings do not report
what they omit, and a checkpoint must distinguish an excluded path from a missing one.
"""

import asyncio
import contextlib
import os
import time
from collections.abc import Callable, Collection
from typing import NamedTuple

from core.adapters.checkpoints.scan import RepositoryWalk, TrackedNames, WorkspaceScan
from core.adapters.files.path_resolution import find_checkout_root
from core.adapters.git.repository import open_repository
from core.adapters.git.runner import GitRunner
from protocol.errors import WorkbenchError
from protocol.turn import MAX_CHECKPOINT_BYTES, MAX_CHECKPOINT_PATHS


class PathClassifier(NamedTuple):
    """Queries tracked and ignored paths. `prefix` is the scanned directory relative to `git.cwd`, with a slash."""

    git: GitRunner
    prefix: bytes
    tracked: TrackedNames
    index_revision: str | None

    @property
    def location(self) -> tuple[bytes, str | None]:
        """Identifies the repository whose rules apply."""
        return self.git.cwd, self.git.env.get("GIT_DIR")

    async def list_tracked_names(self) -> TrackedNames:
        pathspecs = [b":(literal)" + self.prefix] if self.prefix else []
        names_by_directory: dict[bytes, bytearray] = {}
        async with self.git.stream_fields("ls-files", "-z", "--", *pathspecs) as batches:
            async for paths in batches:
                for path in paths:
                    directory, _, name = path[len(self.prefix) :].rpartition(b"/")
                    ancestor = directory
                    while ancestor not in names_by_directory:
                        names_by_directory[ancestor] = bytearray()
                        ancestor = ancestor.rpartition(b"/")[0]
                    names_by_directory[directory] += name + b"/"
        return {
            os.fsdecode(directory): os.fsdecode(bytes(names))
            for directory, names in names_by_directory.items()
        }

    async def match_ignore_rules(self, paths: Collection[str]) -> set[str]:
        """Return the subset of `paths` that match an ignore rule, whether or not they are tracked."""
        # "./" keeps a leading ":" from being parsed as pathspec magic.
        path_prefix = b"./" + self.prefix
        names = b"".join(path_prefix + os.fsencode(path) + b"\0" for path in paths)
        git = self.git.with_overrides({"GIT_FLUSH": "0"})
        async with git.stream_fields(
            "check-ignore", "-z", "--stdin", "--no-index", stdin=names, ok_codes=(0, 1)
        ) as batches:
            return {os.fsdecode(name[len(path_prefix) :]) async for fields in batches for name in fields}


class FullScan(NamedTuple):
    """`repositories` is keyed like the listings. `is_exact` is false if `best_effort` had to apply."""

    scan: WorkspaceScan
    repositories: dict[str, PathClassifier]
    remaining_path_count: int
    is_exact: bool


async def run_walk(
    classifier: PathClassifier,
    walk: RepositoryWalk,
    directories: list[str],
    recall_ignored: Callable[[str, bool], bool | None] = lambda path, is_directory: None,
) -> RepositoryWalk:
    """Run `walk` from `directories` in rounds, with one `git check-ignore` for each level of untracked ones.

    Git is not asked about a path for which `recall_ignored` has the answer.
    """
    while directories and (untracked := await asyncio.to_thread(walk.list_directories, directories)):
        answers = {path: recall_ignored(path, is_directory) for path, is_directory in untracked.items()}
        ignored = {path for path, answer in answers.items() if answer}
        if unknown_paths := [path for path, answer in answers.items() if answer is None]:
            ignored |= await classifier.match_ignore_rules(unknown_paths)
        for path in ignored:
            walk.exclude_path(path, "ignored")
        directories = [
            path
            for path, is_directory in untracked.items()
            if is_directory and path not in ignored and not walk.is_listed(path)
        ]
    return walk


class WorkspaceScanner:
    def __init__(self, create_runner: Callable[[bytes], GitRunner], hidden_paths: Collection[bytes]) -> None:
        """Create a scanner that omits `hidden_paths`. `create_runner` serves directories in no repository."""
        self.hidden_paths = hidden_paths
        self._create_runner = create_runner
        # Those of the last full scan, by directory, whose tracked names may still be valid.
        self._last_classifiers: dict[bytes, PathClassifier] = {}

    async def scan_workspace(self, root: bytes, trusted: bool, best_effort: bool) -> FullScan:
        """Scan `root`. A nested repository that git cannot read, or that would exceed a limit, is excluded.

        `best_effort` is for a checkpoint that cannot be refused: directories over the limit are excluded, and a
        corrupt repository is scanned as a plain directory.
        """
        started_ns, is_exact = time.time_ns(), True
        try:
            classifier = await self.open_classifier(root, trusted, self._last_classifiers.get(root))
        except WorkbenchError:
            if not best_effort:
                raise
            classifier, is_exact = self._create_plain_classifier(root), False
        root_walk = RepositoryWalk(
            root, classifier.tracked, self.hidden_paths, MAX_CHECKPOINT_PATHS, best_effort
        )
        await run_walk(classifier, root_walk, [""])
        repositories, classifiers = {"": classifier}, {root: classifier}
        remaining_bytes = (
            MAX_CHECKPOINT_BYTES - await asyncio.to_thread(root_walk.count_bytes)
            if root_walk.repositories
            else 0
        )
        while root_walk.repositories:
            path = min(root_walk.repositories)
            git_stat = root_walk.repositories.pop(path)
            with contextlib.suppress(WorkbenchError, OSError):
                # The project's trust does not extend to a repository that an agent has cloned into it.
                nested_root = os.path.join(root, os.fsencode(path))
                classifier = await self.open_classifier(
                    nested_root, False, self._last_classifiers.get(nested_root)
                )
                nested_walk = RepositoryWalk(
                    nested_root, classifier.tracked, self.hidden_paths, root_walk.remaining_path_count, False
                )
                await run_walk(classifier, nested_walk, [""])
                if (size := await asyncio.to_thread(nested_walk.count_bytes)) <= remaining_bytes:
                    remaining_bytes -= size
                    root_walk.merge_nested_scan(path, git_stat, nested_walk)
                    repositories[f"{path}/"] = classifiers[nested_root] = classifier
        self._last_classifiers = classifiers
        return FullScan(
            WorkspaceScan(root_walk.directories, started_ns),
            repositories,
            root_walk.remaining_path_count,
            is_exact and not root_walk.is_truncated,
        )

    async def open_classifier(
        self, root: bytes, trusted: bool, previous: PathClassifier | None
    ) -> PathClassifier:
        """Return the classifier for `root`, with the tracked names of `previous` if the index is unchanged."""
        if find_checkout_root(root):
            repository = await open_repository(root, trusted=trusted)
            classifier = PathClassifier(
                repository.git, repository.prefix, {}, repository.get_index_revision()
            )
            is_current = previous and previous.index_revision == classifier.index_revision
            tracked = previous.tracked if previous and is_current else await classifier.list_tracked_names()
            # A project in a directory that the enclosing repository ignores is not part of that repository.
            if tracked or not repository.prefix or not await classifier.match_ignore_rules([""]):
                return classifier._replace(tracked=tracked)
        return self._create_plain_classifier(root)

    def _create_plain_classifier(self, root: bytes) -> PathClassifier:
        return PathClassifier(self._create_runner(root), b"", {}, None)
