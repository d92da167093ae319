"""Reads both versions of the files of a diff, with bounded memory.

The new version is the old blob with the diff's patch applied. So its lines are those that `git/diff` shows,
after any filter, and a concurrent write cannot make the two disagree.
"""

import stat
from collections.abc import AsyncIterator, Sequence
from typing import NamedTuple

from core.adapters.git.compare import compare_changes
from core.adapters.git.objects import read_blob_contents, read_blob_sizes
from core.adapters.git.repository import GitRepository
from core.application.diffs.pager import DiffView, compare_files
from core.domain.changed_file import ChangedFile, apply_patch
from core.domain.findings.detector import UncheckedFileError
from core.domain.git.comparison import Comparison
from protocol.limits import MAX_CHECKED_FILE_BYTES, MAX_DIFF_FILES, MIB
from protocol.paths import to_wire

_MAX_BATCH_BYTES = 8 * MIB


class FileInput(NamedTuple):
    """A comparison with the content of its old side, which is None if that is too large or not needed."""

    comparison: Comparison
    old: bytes | None

    def build_changed_file(self) -> ChangedFile | None:
        """Return the input of the detectors, or None for a symlink or submodule. Raise UncheckedFileError."""
        comparison, old = self
        change, patch = comparison.displayed_change, comparison.patch
        new_mode = change.get_new_mode(comparison.state)
        if comparison.unreadable:
            raise UncheckedFileError("unreadable", "The file cannot be read.")
        if not stat.S_ISREG(new_mode or (change.old.mode if change.old else 0)):
            return None
        if patch.binary or comparison.uses_textconv:
            if new_mode is None:
                return None
            raise UncheckedFileError("binary", "Git treats the file as binary.")
        if old is not None and not patch.too_large:
            new, edits = apply_patch(old, patch.body)
            if len(new) <= MAX_CHECKED_FILE_BYTES:
                old_path = to_wire(change.original or change.path)
                return ChangedFile(
                    to_wire(change.path), old_path, old, new, edits, not change.old, not new_mode
                )
        raise UncheckedFileError("too_large", f"The file is larger than {MAX_CHECKED_FILE_BYTES // MIB} MiB.")


async def iter_comparisons(view: DiffView, unreadable_paths: list[bytes]) -> AsyncIterator[list[Comparison]]:
    """Yield the comparisons of `view` in batches. Add the paths that git cannot scan to `unreadable_paths`."""
    start_path: bytes | None = b""
    while start_path is not None:
        listing = await view.list_changes_from(start_path)
        unreadable_paths += (path for path in listing.unreadable if path not in unreadable_paths)
        index, batch_size = 0, MAX_DIFF_FILES
        while index < len(listing.changes):
            changes = listing.changes[index : index + batch_size]
            comparisons = (
                [comparison for comparison, _ in await compare_files(view, changes)]
                if view.watched_status
                else await compare_changes(view.repository, changes, view.options)
            )
            yield comparisons
            index += len(comparisons)
            # Git stops after a page of output, and the work to prepare the rest of the batch is lost.
            batch_size = min(max(2 * len(comparisons), 16), MAX_DIFF_FILES)
        start_path = listing.resume


async def iter_file_inputs(
    repository: GitRepository, comparisons: Sequence[Comparison]
) -> AsyncIterator[list[FileInput]]:
    """Yield an input for each of `comparisons`, in order, in batches of bounded size."""
    oids = list(map(_get_old_oid, comparisons))
    sizes = await read_blob_sizes(repository, set(filter(None, oids)))
    index = 0
    while index < len(comparisons):
        start_index, batch_bytes = index, 0
        batch_sizes: dict[str, int] = {}
        while index < len(comparisons) and batch_bytes < _MAX_BATCH_BYTES:
            if (size := sizes.get(oids[index])) is not None and size <= MAX_CHECKED_FILE_BYTES:
                batch_sizes[oids[index]] = size
                batch_bytes += size
            index += 1
        contents = {"": b"", **await read_blob_contents(repository, batch_sizes)}
        yield [FileInput(comparisons[item], contents.get(oids[item])) for item in range(start_index, index)]


def _get_old_oid(comparison: Comparison) -> str:
    """Return the id of the blob that the patch applies to, or "" if there is none."""
    old = comparison.displayed_change.old
    return old.oid if old and not comparison.patch.binary else ""
