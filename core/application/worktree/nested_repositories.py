"""Archives the `.git` of each repository nested in a worktree into a clean's undo entry, and restores it."""

import os
from collections.abc import Mapping, Sequence

from core.adapters.files.archive import estimate_archive_size, extract_archive, write_archive
from core.adapters.files.path_queries import is_regular_file
from core.adapters.git.repository import GitRepository
from core.adapters.git.worktrees import MODULES_DIRECTORY
from core.adapters.store.pack import Pack
from core.domain.undo_context import ArchivedRepository, Span
from protocol.errors import WorkbenchError
from protocol.paths import from_wire, to_wire

# The archive name of the directory, in the worktree's git directory, that has its submodules' repositories.
SUBMODULES_ARCHIVE_NAME = b".git/" + MODULES_DIRECTORY


def select_repositories(
    root: bytes, git_entries: Sequence[bytes], modules_directory: bytes | None, remaining_bytes: int
) -> tuple[dict[bytes, bytes], list[bytes]]:
    """Select the git directories that fit in `remaining_bytes`, greedily by ascending size.

    Return the absolute path of each selected one by its name, and the names of the others.
    """
    paths_by_name = {name: os.path.join(root, name) for name in git_entries}
    paths_by_name |= {SUBMODULES_ARCHIVE_NAME: modules_directory} if modules_directory else {}
    omitted_names = set()
    for size, name in sorted((estimate_archive_size(path), name) for name, path in paths_by_name.items()):
        if (remaining_bytes := remaining_bytes - size) < 0:
            omitted_names.add(name)
    if omitted_names:
        # A `.git` file that points to nothing would make every git command in the worktree fail.
        omitted_names |= {name for name, path in paths_by_name.items() if is_regular_file(path)}
    return {name: path for name, path in paths_by_name.items() if name not in omitted_names}, sorted(
        omitted_names
    )


def archive_repositories(paths_by_name: Mapping[bytes, bytes], pack: Pack) -> list[ArchivedRepository]:
    """Append an archive of each of `paths_by_name` to `pack`, and return their locations."""
    archives = []
    for name, path in paths_by_name.items():
        write_archive(path, pack)
        span, digest = pack.finish_blob()
        archives.append(ArchivedRepository(to_wire(name), *span, digest))
    return archives


def require_intact_archives(archives: Sequence[ArchivedRepository], pack: Pack) -> None:
    """Raise CONFLICT unless each of `archives` has its recorded digest in `pack`."""
    for name, offset, size, expected_digest in archives:
        if pack.compute_digest(Span(offset, size)) != expected_digest:
            raise WorkbenchError("CONFLICT", f"The backup of {name} is damaged. Nothing was changed.")


def restore_repositories(archives: Sequence[ArchivedRepository], pack: Pack, worktree: GitRepository) -> None:
    """Extract `archives` into `worktree`, replacing any that a post-checkout hook has just created: those have no
    user data yet."""
    # The modules directory comes first, since `.git` files point to it.
    for name, offset, size, _ in reversed(archives):
        path = from_wire(name)
        root, path = (
            (worktree.git_dir, MODULES_DIRECTORY)
            if path == SUBMODULES_ARCHIVE_NAME
            else (worktree.root, path)
        )
        extract_archive(pack.read_span(Span(offset, size)), root, path)
