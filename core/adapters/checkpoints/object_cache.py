"""A bare repository that caches stored blobs as loose objects, so that git can diff and merge them."""

import asyncio
import contextlib
import os
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from core.adapters.checkpoints.store import CheckpointStore
from core.adapters.git.patches import create_bare_repository
from core.adapters.git.repository import GitRepository
from core.adapters.git.runner import GitCommandError, GitRunner
from core.domain.checkpoint import Step
from core.domain.git.index_file import serialize_index
from core.domain.states import Blob, IndexEntry

_OBJECT_FORMAT = "sha256"
_OBJECT_TTL_SECONDS = 3600


class MergeResult(NamedTuple):
    content: bytes
    has_conflicts: bool


class ObjectCache:
    """The cache repository in `directory`, filled on demand from `store`."""

    def __init__(self, directory: Path, store: CheckpointStore) -> None:
        self._store = store
        self._directory = Path(os.path.realpath(directory))
        # Create it in a temporary directory and rename it atomically, so that no other server sees it incomplete.
        with (
            tempfile.TemporaryDirectory(dir=directory.parent) as staging_directory,
            contextlib.suppress(OSError),
        ):
            bare_git = create_bare_repository(Path(staging_directory, "new"), _OBJECT_FORMAT)
            os.rename(bare_git.cwd, self._directory)
        root = os.fsencode(self._directory)
        git = GitRunner(root, {"GIT_DIR": str(self._directory)}, bare_git.config)
        self.repository = GitRepository(git, root, b"", root, _OBJECT_FORMAT, True, frozenset())

    def create_runner(self, tree: bytes) -> GitRunner:
        """Return a runner for `tree`, a directory in no repository. It applies ignore files and tracks nothing."""
        git = self.repository.git
        return GitRunner(tree, {**git.env, "GIT_WORK_TREE": os.fsdecode(tree)}, git.config)

    def write_objects(self, steps: Iterable[Step]) -> None:
        """Write the blobs of `steps` as loose objects, and update the mtime of those already cached."""
        for oid in {blob.oid for step in steps for blob in (step.old, step.new) if blob}:
            object_path = self._directory / "objects" / oid[:2] / oid[2:]
            try:
                os.utime(object_path)
            except FileNotFoundError:
                object_path.parent.mkdir(exist_ok=True)
                with tempfile.NamedTemporaryFile(dir=object_path.parent, delete=False) as file:
                    file.write(self._store.read_blob(oid))
                os.replace(file.name, object_path)

    def prune_objects(self) -> None:
        """Delete the objects that have not been used for `_OBJECT_TTL_SECONDS`."""
        for object_path in self._directory.glob("objects/??/*"):
            with contextlib.suppress(OSError):
                if object_path.stat().st_mtime < time.time() - _OBJECT_TTL_SECONDS:
                    object_path.unlink()

    async def detect_renames(self, deleted: Sequence[Step], added: Sequence[Step]) -> dict[bytes, bytes]:
        """Return the old path by new path for each rename that git detects from `deleted` to `added`."""
        await asyncio.to_thread(self.write_objects, [*deleted, *added])
        with tempfile.TemporaryDirectory(dir=self._directory) as scratch:
            index = Path(scratch, "index")
            git = self.repository.git.with_overrides({"GIT_INDEX_FILE": str(index)})
            index.write_bytes(_encode_index((step.path, step.old) for step in deleted))
            tree = await git.run_text("write-tree")
            index.write_bytes(_encode_index((step.path, step.new) for step in added))
            options = ("--cached", "-z", "--name-status", "--find-renames", "-l0", "--diff-filter=R")
            fields = (await git.run("diff-index", *options, tree, "--")).split(b"\0")
        return dict(zip(fields[2::3], fields[1::3], strict=True))

    async def merge_contents(self, ours: bytes, base: bytes, theirs: bytes) -> bytes | None:
        """Return the three-way merge of `ours` and `theirs`, or None for a conflict or binary content."""
        merged = await self.merge_with_markers(ours, base, theirs)
        return merged.content if merged and not merged.has_conflicts else None

    async def merge_with_markers(
        self, ours: bytes, base: bytes, theirs: bytes, labels: Sequence[str] = ()
    ) -> MergeResult | None:
        """Return the three-way merge, or None for binary content. `labels` name the three sides in its markers."""
        with tempfile.TemporaryDirectory(dir=self._directory) as scratch:
            files = [Path(scratch, name) for name in ("ours", "base", "theirs")]
            for file, content in zip(files, (ours, base, theirs), strict=True):
                file.write_bytes(content)
            options = [option for label in labels for option in ("-L", label)]
            try:
                await self.repository.git.run("merge-file", *options, *map(str, files))
            except GitCommandError as error:
                # The exit status is the number of conflicts.
                if 0 < error.exit_code < 128:
                    return MergeResult(files[0].read_bytes(), has_conflicts=True)
                if any(b"\0" in content for content in (ours, base, theirs)):
                    return None
                raise
            return MergeResult(files[0].read_bytes(), has_conflicts=False)


def _encode_index(blobs: Iterable[tuple[bytes, Blob | None]]) -> bytes:
    return serialize_index({path: IndexEntry(*blob) for path, blob in blobs if blob}, _OBJECT_FORMAT)
