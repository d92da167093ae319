"""Copies workspace files into a scratch work tree, where nothing changes them while git reads them."""

import contextlib
import os
import shutil
import stat
import tempfile
from collections.abc import Collection

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.git.objects import copy_blob
from core.adapters.git.repository import GitRepository
from core.adapters.git.runner import GitCommandError
from core.domain.paths import iter_parents, join_path
from core.domain.states import Blob
from protocol.errors import WorkbenchError
from protocol.limits import MAX_COMPARED_FILE_BYTES


def copy_files(
    repository: GitRepository, paths: Collection[bytes], tree: bytes, governed_paths: Collection[bytes] = ()
) -> set[bytes]:
    """Copy `paths` into `tree`, with the .gitattributes files that apply to them and to `governed_paths`.

    Return the paths that exist but were not copied: special, unreadable and oversized files, and repositories.
    """
    prefix, skipped_paths = repository.prefix, set()
    os.makedirs(join_path(tree, prefix.rstrip(b"/")), exist_ok=True)
    directories = {
        b"",
        *(parent for path in (*paths, *governed_paths) for parent in iter_parents(prefix + path)),
    }
    requested_paths = {prefix + path for path in paths}
    with ConfinedDirectory(repository.root) as confined:
        for path in sorted(
            {*requested_paths, *(join_path(directory, b".gitattributes") for directory in directories)}
        ):
            with contextlib.suppress(OSError, WorkbenchError):
                if not _copy_file(confined, path, join_path(tree, path)) and path in requested_paths:
                    skipped_paths.add(path[len(prefix) :])
    return skipped_paths


def _copy_file(confined: ConfinedDirectory, path: bytes, target_path: bytes) -> bool:
    """Copy `path` to `target_path`. Return False if it exists but has no content that git would read."""
    file_stat = confined.get_stat(path)
    if file_stat is None or (
        stat.S_ISDIR(file_stat.st_mode) and confined.get_stat(join_path(path, b".git")) is None
    ):
        return True
    os.makedirs(os.path.dirname(target_path), exist_ok=True)
    if stat.S_ISLNK(file_stat.st_mode):
        os.symlink(b"".join(confined.read_chunks(path)), target_path)
        return True
    if not stat.S_ISREG(file_stat.st_mode) or file_stat.st_size > MAX_COMPARED_FILE_BYTES:
        return False
    try:
        with confined.open_file(path) as source, open(target_path, "xb") as target:
            shutil.copyfileobj(source, target)
    except PermissionError:
        return False
    os.chmod(target_path, stat.S_IMODE(file_stat.st_mode) | stat.S_IRUSR)
    return True


def read_scratch_file(directory: bytes, path: bytes) -> bytes:
    with open(join_path(directory, path), "rb") as file:
        return file.read()


async def merge_blob_change(repository: GitRepository, file_path: bytes, base: Blob, other: Blob) -> bool:
    """Apply the change from `base` to `other` to the scratch file at `file_path`, as a three-way merge.

    Return False for a conflict or binary content, after which the file's content is unspecified.
    """
    with tempfile.NamedTemporaryFile() as base_file, tempfile.NamedTemporaryFile() as other_file:
        for blob, file in ((base, base_file), (other, other_file)):
            await copy_blob(repository, blob.oid, file.write)
            file.flush()
        try:
            await repository.git.run("merge-file", "--quiet", file_path, base_file.name, other_file.name)
        except GitCommandError:
            return False
    return True


def move_scratch_file(source_path: bytes, target_path: bytes) -> None:
    """Replace the content of `target_path` with that of `source_path`, keeping the target's mode."""
    shutil.copymode(target_path, source_path)
    os.replace(source_path, target_path)
