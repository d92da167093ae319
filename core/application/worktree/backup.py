"""Lists the files and index entries that the undo entry of a worktree clean must back up."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.writing import FileEdit
from core.adapters.git.index import read_entries
from core.adapters.git.objects import read_tree_entries
from core.adapters.git.repository import GitRepository
from core.adapters.os_errors import translate_os_errors
from core.application.transactions.index_edits import IndexEdits, build_index_state
from core.application.worktree.contents import WorktreeContents
from core.domain.manifest import IndexStep
from core.domain.paths import iter_parents
from protocol.limits import MAX_BACKUP_FILE_BYTES


class UncommittedState(NamedTuple):
    """Everything that a new checkout would lack. `unignored_bytes` is the size of the files that are not ignored."""

    files: Sequence[FileEdit] = ()
    index_edits: IndexEdits | None = None
    unignored_bytes: int = 0


async def read_uncommitted_state(
    worktree: GitRepository, tip: str | None, contents: WorktreeContents
) -> UncommittedState:
    """Return the edits that would make `worktree` equal to a new checkout of `tip`."""
    unignored_edits = await asyncio.to_thread(
        _list_removal_edits, worktree.root, contents.uncommitted, contents.repositories
    )
    ignored_edits = await asyncio.to_thread(
        _list_removal_edits, worktree.root, contents.ignored, contents.redundant, excluded=unignored_edits
    )
    # Index entries are stored as the steps that would reset them to `tip`.
    entries = await read_entries(worktree, set(contents.uncommitted))
    committed = await read_tree_entries(worktree, tip, entries)
    steps = [
        IndexStep(path, state, build_index_state(committed.get(path), ())) for path, state in entries.items()
    ]
    unignored_bytes = sum(
        size for size in map(_get_backup_size, unignored_edits) if size <= MAX_BACKUP_FILE_BYTES
    )
    return UncommittedState([*unignored_edits, *ignored_edits], IndexEdits(worktree, steps), unignored_bytes)


def _list_removal_edits(
    root: bytes, *groups: list[bytes], excluded: Iterable[FileEdit] = ()
) -> list[FileEdit]:
    """Return an edit that removes each path of `groups`, except those in `excluded`.

    The order is by group, then by ascending size, and is the priority for backup.
    """
    edits: list[FileEdit] = []
    seen = {edit.path for edit in excluded}
    with ConfinedDirectory(root) as root_directory:
        for group in groups:
            group_edits = []
            for path in _expand_paths(root_directory, group):
                if path not in seen and b".git" not in path.lower().split(b"/"):
                    seen.add(path)
                    with translate_os_errors(path):
                        state = root_directory.read_state(path)
                    if state is None or state.kind != "special":
                        group_edits.append(FileEdit(path, state, None))
            edits += sorted(group_edits, key=_get_backup_size)
    return edits


def _get_backup_size(edit: FileEdit) -> int:
    return edit.before.size if edit.before else 0


def _expand_paths(root_directory: ConfinedDirectory, paths: Iterable[bytes]) -> Iterator[bytes]:
    """Yield `paths` and the files under them. For a deleted path, also yield its deleted parent directories."""
    for path in paths:
        if root_directory.get_stat(path):
            yield path
            yield from root_directory.iter_files(path)
        else:
            yield from (
                deleted_path
                for deleted_path in (path, *iter_parents(path))
                if root_directory.get_stat(deleted_path) is None
            )
