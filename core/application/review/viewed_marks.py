"""The diffs that a reviewer has marked as viewed. A mark holds a fingerprint, so a later edit invalidates it."""

from collections.abc import Iterable, Mapping, Sequence

from core.adapters.store.database import Database
from core.adapters.store.review import ViewedPatch
from protocol.git import FileDiff
from protocol.limits import MIB

# A file has a different fingerprint in each scope and against each base, and may be marked in several.
_MAX_MARKS_PER_FILE = 8
_MAX_PATCH_BYTES = 2 * MIB
# The limit for all Threads together, after compression.
_MAX_STORED_BYTES = 64 * MIB


class ViewedMarks:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._marks = database.viewed_marks

    def set_viewed(self, thread_id: str, fingerprints: Mapping[str, str], viewed: bool) -> None:
        """Mark each path's fingerprint as viewed, or with `viewed` False clear all marks of those paths."""
        with self._database.transaction():
            for path, fingerprint in fingerprints.items():
                self._marks.prune_marks(
                    thread_id, path, fingerprint, retain_count=_MAX_MARKS_PER_FILE - 1 if viewed else 0
                )
                if viewed:
                    self._marks.insert_mark(thread_id, path, fingerprint)

    def store_patches(self, thread_id: str, patches: Iterable[ViewedPatch]) -> None:
        """Attach `patches` to their marks, and drop the oldest stored patches that exceed the limit."""
        with self._database.transaction():
            for patch in patches:
                if len(patch.body) <= _MAX_PATCH_BYTES:
                    self._marks.insert_patch(thread_id, patch)
            self._marks.prune_patches(_MAX_STORED_BYTES)

    def find_patch(self, thread_id: str, path: str, old_digest: str) -> bytes | None:
        """Return the last viewed patch of `path` that applies to the content with `old_digest`."""
        return self._marks.find_patch(thread_id, path, old_digest)

    def annotate_files(
        self, thread_id: str, files: Sequence[FileDiff], aliases: Mapping[str, Sequence[str]]
    ) -> None:
        """Set each file's `viewed`. `aliases` maps a path to other fingerprints whose mark counts."""
        marks = self._marks.list_marks(thread_id, [file.path for file in files])
        marked_paths = {path for path, _ in marks}
        for file in files:
            if file.path in marked_paths:
                fingerprints = (file.fingerprint, *aliases.get(file.path, ()))
                is_viewed = any((file.path, fingerprint) in marks for fingerprint in fingerprints)
                file.viewed = "yes" if is_viewed else "changed"
