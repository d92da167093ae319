"""Keeps packfiles of the commits that Turns dropped, so that they survive `git gc`."""

import asyncio
import contextlib
import hashlib
import os
import tempfile
import time
from collections.abc import Collection
from pathlib import Path

from core.adapters.git.reachability import is_connected, measure_objects, pack_objects, unpack_objects
from core.adapters.git.repository import GitRepository
from core.adapters.git.worktrees import get_common_directory
from protocol.turn import (
    CHECKPOINT_RETENTION_DAYS,
    MAX_COMMIT_STORE_BYTES,
    MAX_DROPPED_COMMIT_BYTES,
    MAX_UNPUSHED_COMMIT_BYTES,
    MAX_UNPUSHED_COMMITS,
)

_DAY_SECONDS = 86_400
_UNPUSHED_PREFIX = "unpushed-"
# How many packs of unpushed commits a repository keeps. Concurrent Turns may each need their own.
_MAX_UNPUSHED_PACKS = 16


class CommitStore:
    """Packfiles in `directory`, in one subdirectory for each repository. A pack's name is its relative path."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory

    async def keep_unpushed_commits(self, repository: GitRepository, tips: Collection[str]) -> None:
        """Pack the newest commits of `tips` that no remote has, for a Turn that drops and also prunes them.

        Git runs only if `tips` has no pack yet. Root commits are excluded, since each would pack a whole tree.
        """
        path = self._get_unpushed_path(repository, tips)
        with contextlib.suppress(FileNotFoundError):
            os.utime(path)
            return
        options = ("--parents", "--min-parents=1", f"--max-count={MAX_UNPUSHED_COMMITS}", "--stdin")
        listing = await repository.git.run_text(
            "rev-list", *options, "--not", "--remotes", stdin="\n".join([*tips, ""]).encode()
        )
        rows = [line.split() for line in listing.splitlines()]
        included = {row[0] for row in rows}
        excluded = {parent for row in rows for parent in row[1:]} - included
        await self._write_pack(repository, path, included, excluded, MAX_UNPUSHED_COMMIT_BYTES)
        await asyncio.to_thread(self._prune_packs)

    async def keep_dropped_commits(
        self,
        repository: GitRepository,
        turn_id: str,
        dropped_tips: Collection[str],
        start_tips: Collection[str],
        end_tips: Collection[str],
    ) -> list[str]:
        """Keep what `dropped_tips` reach and `end_tips` do not. Return the names of the packs that hold it."""
        directory = self._get_repository_directory(repository)
        paths = [directory / f"{turn_id}-end.pack", directory / f"{turn_id}-start.pack"]
        if not await is_connected(repository, dropped_tips):
            with contextlib.suppress(FileNotFoundError):
                os.replace(self._get_unpushed_path(repository, start_tips), paths[1])
            dropped_tips = [tip for tip in dropped_tips if await is_connected(repository, [tip])]
        await self._write_pack(repository, paths[0], dropped_tips, end_tips, MAX_DROPPED_COMMIT_BYTES)
        await asyncio.to_thread(self._prune_packs)
        return [
            str(path.relative_to(self._directory)) for path in paths if path.exists() and path.stat().st_size
        ]

    async def restore_commits(
        self, repository: GitRepository, tips: Collection[str], pack_names: Collection[str]
    ) -> bool:
        """Unpack what git has pruned of the history of `tips`. Return whether that history is then complete.

        After the packs `pack_names`, try the repository's other packs: a later Turn may have dropped the parents.
        """
        paths = [self._directory / name for name in pack_names]
        directories = {self._get_repository_directory(repository), *(path.parent for path in paths)}
        others = [path for directory in directories for path in directory.glob("*.pack")]
        for path in dict.fromkeys([*paths, *sorted(others, key=os.path.getmtime, reverse=True)]):
            if await is_connected(repository, tips):
                return True
            with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
                if path.stat().st_size:
                    await unpack_objects(repository, file)
        return await is_connected(repository, tips)

    async def _write_pack(
        self,
        repository: GitRepository,
        path: Path,
        included: Collection[str],
        excluded: Collection[str],
        max_bytes: int,
    ) -> None:
        """Write the packfile `path` atomically. It is empty if there are no objects, or more than `max_bytes`."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            with open(Path(scratch, "pack"), "wb") as file:
                if included and 0 < await measure_objects(repository, included, excluded) <= max_bytes:
                    await pack_objects(repository, included, excluded, file.write)
                    file.flush()
                    await asyncio.to_thread(os.fsync, file.fileno())
            os.replace(file.name, path)

    def _prune_packs(self) -> None:
        """Delete expired packs, surplus packs of unpushed commits, and the oldest above the size limit."""
        packs = []
        for path in self._directory.glob("*/*.pack"):
            with contextlib.suppress(FileNotFoundError):
                packs.append((path.stat(), path))
        packs.sort(key=lambda pack: (pack[1].name.startswith(_UNPUSHED_PREFIX), -pack[0].st_mtime))
        cutoff_time = time.time() - CHECKPOINT_RETENTION_DAYS * _DAY_SECONDS
        remaining_bytes, unpushed_directories = MAX_COMMIT_STORE_BYTES, list[Path]()
        for info, path in packs:
            is_surplus = False
            if path.name.startswith(_UNPUSHED_PREFIX):
                is_surplus = unpushed_directories.count(path.parent) >= _MAX_UNPUSHED_PACKS
                unpushed_directories.append(path.parent)
            if is_surplus or info.st_mtime < cutoff_time or info.st_size > remaining_bytes:
                path.unlink(missing_ok=True)
            else:
                remaining_bytes -= info.st_size

    def _get_repository_directory(self, repository: GitRepository) -> Path:
        return self._directory / _hash_key(get_common_directory(repository))

    def _get_unpushed_path(self, repository: GitRepository, tips: Collection[str]) -> Path:
        key = _hash_key(" ".join(sorted(tips)).encode())
        return self._get_repository_directory(repository) / f"{_UNPUSHED_PREFIX}{key}.pack"


def _hash_key(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()[:24]
