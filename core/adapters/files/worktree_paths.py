"""The managed directory beside a project: its worktrees, their manifests, and crash recovery."""

import contextlib
import json
import os
import shutil
import stat
from collections.abc import Iterable
from typing import NamedTuple, Self

from core.adapters.clock import generate_id
from core.adapters.files.checkout_layout import iter_tree_stats, make_directories
from core.adapters.files.confined_directory import NOT_FOUND_ERRORS, ConfinedDirectory
from core.adapters.files.managed_directory import get_adjacent_project, get_managed_directory
from protocol.paths import from_wire, to_wire

MANIFEST_VERSION = 1
_TRASH_SUFFIX = b".removing"


class WorktreePaths(NamedTuple):
    """The paths of one Thread's worktree, and the file operations that create and remove it."""

    project_root: bytes
    thread_id: str
    # The managed directory, if the project was moved away from it after the worktree was created.
    directory: bytes | None = None
    # The branch that the database records, or None for the protocol's default.
    stored_branch: str | None = None
    # Set for a worktree that another program created, which has no manifest.
    external_path: bytes | None = None

    @classmethod
    def locate_worktree(
        cls, project_root: bytes, thread_id: str, worktree_path: str | None, branch: str | None = None
    ) -> Self:
        """Return the location at `worktree_path` if that is in a managed directory, or else the default one."""
        directory = os.path.dirname(from_wire(worktree_path or ""))
        return cls(project_root, thread_id, directory if get_adjacent_project(directory) else None, branch)

    @property
    def branch(self) -> str:
        return self.stored_branch or f"deepcode/{self.thread_id}"

    @property
    def path(self) -> bytes:
        return self.external_path or os.path.join(self._managed_directory, self.thread_id.encode())

    @property
    def manifest_path(self) -> bytes:
        return os.path.join(
            self._managed_directory, b".deepcode-manifests", self.thread_id.encode() + b".json"
        )

    @property
    def installed_record_path(self) -> bytes:
        """The record of the files that setup wrote: see `installed_files`."""
        return self.manifest_path + b".installed"

    @property
    def submodule_record_path(self) -> bytes:
        """The record of the submodules' files when they were populated."""
        return self.manifest_path + b".submodules"

    @property
    def exists(self) -> bool:
        """Whether anything is at `path`, even a dangling symlink."""
        return os.path.lexists(self.path)

    @property
    def is_linked_checkout(self) -> bool:
        """Whether `path` is a real directory with a `.git` file."""
        return not os.path.islink(self.path) and os.path.isfile(os.path.join(self.path, b".git"))

    @property
    def is_unfinished(self) -> bool:
        return os.path.exists(self._unfinished_marker_path)

    @property
    def finished_ns(self) -> int:
        """The time at which creation finished. A file that is no newer is unmodified since checkout."""
        return os.stat(self.manifest_path).st_mtime_ns

    def has_matching_manifest(self, project_id: str) -> bool:
        stored = self._read_manifest()
        return all(stored.get(key) == value for key, value in self._build_manifest(project_id).items())

    def read_manifest_branch(self) -> str | None:
        """Return the branch that the manifest records, or None if there is no manifest."""
        branch = self._read_manifest().get("branch")
        return branch if isinstance(branch, str) else None

    def begin_creation(self, project_id: str) -> None:
        """Write the manifest and the unfinished marker first, so that a crash leaves no orphan worktree."""
        os.makedirs(os.path.dirname(self.manifest_path), exist_ok=True)
        os.close(os.open(self._unfinished_marker_path, os.O_CREAT, 0o600))
        self._write_manifest(self._build_manifest(project_id))

    def update_manifest(self, project_id: str) -> None:
        """Store the current paths in the manifest, if it is that of `project_id`."""
        self._patch_manifest(
            project_id, {"repositoryRoot": to_wire(self.project_root), "worktreePath": to_wire(self.path)}
        )

    def update_manifest_branch(self, project_id: str) -> None:
        """Store `branch` in the manifest, if it is that of `project_id`."""
        self._patch_manifest(project_id, {"branch": self.branch})

    def _patch_manifest(self, project_id: str, fields: dict[str, str]) -> None:
        """Replace `fields` in the manifest, and preserve `finished_ns`."""
        stored, finished_ns = self._read_manifest(), self.finished_ns
        if stored.get("projectId") == project_id:
            self._write_manifest(stored | fields)
            os.utime(self.manifest_path, ns=(finished_ns, finished_ns))

    def _read_manifest(self) -> dict[str, object]:
        try:
            with open(self.manifest_path, "rb") as file:
                stored = json.loads(file.read(65_536))
        except OSError, ValueError:
            return {}
        return stored if isinstance(stored, dict) else {}

    def _write_manifest(self, manifest: dict[str, object]) -> None:
        with open(temporary_path := self.manifest_path + b".new", "w") as file:
            json.dump(manifest, file)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary_path, self.manifest_path)

    def finish_creation(self) -> None:
        """Record the current time as `finished_ns`, and delete the unfinished marker."""
        os.utime(self.manifest_path)
        os.unlink(self._unfinished_marker_path)

    def move_to_trash(self, unchanged_since_ns: int, modules_directory: bytes | None) -> bool:
        """Move the worktree to the trash, and return whether it was moved.

        The worktree is first renamed, then checked. If an entry in it or in `modules_directory` has a ctime
        after `unchanged_since_ns`, the rename is rolled back.
        """
        os.rename(self.path, self._pending_removal_path)
        try:
            stats = (
                info
                for directory in (self._pending_removal_path, modules_directory)
                if directory
                for info in iter_tree_stats(directory)
            )
            if is_unchanged := all(info.st_ctime_ns <= unchanged_since_ns for info in stats):
                os.rename(
                    self._pending_removal_path,
                    os.path.join(self._managed_directory, generate_id("trash").encode() + _TRASH_SUFFIX),
                )
            return is_unchanged
        finally:
            self.roll_back_removal()

    def roll_back_removal(self) -> None:
        """Roll back a `move_to_trash` that renamed the worktree but did not confirm it unchanged."""
        if os.path.isdir(self._pending_removal_path) and not os.path.lexists(self.path):
            os.rename(self._pending_removal_path, self.path)

    def delete_manifest(self) -> None:
        """Delete the manifest, the files beside it, and the managed directory if it is then empty."""
        for path in (
            self._unfinished_marker_path,
            self.installed_record_path,
            self.submodule_record_path,
            self.manifest_path,
        ):
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path)
        self.remove_empty_directories()

    def remove_if_empty(self) -> None:
        """Remove `path` if it is an empty directory."""
        with contextlib.suppress(OSError):
            os.rmdir(self.path)

    def remove_empty_directories(self) -> None:
        for directory in (os.path.dirname(self.manifest_path), self._managed_directory):
            with contextlib.suppress(OSError):
                os.rmdir(directory)

    def list_trash(self) -> list[bytes]:
        """Return the trashed directories of all the project's worktrees."""
        with contextlib.suppress(OSError), os.scandir(self._managed_directory) as entries:
            return [entry.path for entry in entries if entry.name.endswith(_TRASH_SUFFIX)]
        return []

    def copy_from_project(self, paths: Iterable[bytes]) -> None:
        """Copy `paths` from the project to the worktree, preserving symlinks and overwriting nothing."""
        with ConfinedDirectory(self.project_root) as source, ConfinedDirectory(self.path) as target:
            for path in paths:
                with contextlib.suppress(FileExistsError, PermissionError, *NOT_FOUND_ERRORS):
                    _copy_file(source, target, path)

    @property
    def _managed_directory(self) -> bytes:
        return self.directory or get_managed_directory(self.project_root)

    @property
    def _pending_removal_path(self) -> bytes:
        return self.path + b".checking"

    @property
    def _unfinished_marker_path(self) -> bytes:
        return self.manifest_path + b".unfinished"

    def _build_manifest(self, project_id: str) -> dict[str, object]:
        return {
            "version": MANIFEST_VERSION,
            "threadId": self.thread_id,
            "projectId": project_id,
            "repositoryRoot": to_wire(self.project_root),
            "worktreePath": to_wire(self.path),
            "branch": self.branch,
        }


def delete_directory_tree(directory: bytes) -> None:
    """Delete `directory` recursively, ignoring errors."""
    shutil.rmtree(directory, ignore_errors=True)
    if os.path.isdir(directory) and not os.path.islink(directory):
        # Some tools leave read-only directories, as Go does in its module cache.
        for subdirectory, _, _ in os.walk(directory):
            with contextlib.suppress(OSError):
                os.chmod(subdirectory, 0o700)
        shutil.rmtree(directory, ignore_errors=True)


def _copy_file(source: ConfinedDirectory, target: ConfinedDirectory, path: bytes) -> None:
    info = source.get_stat(path)
    if info is None or not (stat.S_ISREG(info.st_mode) or stat.S_ISLNK(info.st_mode)):
        return
    make_directories(target, os.path.dirname(path))
    with target.open_parent(path) as (parent_fd, name):
        if stat.S_ISLNK(info.st_mode):
            os.symlink(b"".join(source.read_chunks(path)), name, dir_fd=parent_fd)
            return
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with open(os.open(name, flags, stat.S_IMODE(info.st_mode), dir_fd=parent_fd), "wb") as file:
            file.writelines(source.read_chunks(path))
