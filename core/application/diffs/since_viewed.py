"""Stores the change that a reviewer viewed, and compares a later version of the file with it."""

import asyncio
import contextlib
import hashlib
from collections.abc import Collection

from core.adapters.git.scratch_repository import diff_contents
from core.application.diffs.changed_files import FileInput, iter_file_inputs
from core.application.diffs.pager import ComparedFiles, DiffView
from core.application.review.viewed_marks import ViewedMarks
from core.domain.changed_file import apply_patch
from core.domain.findings.detector import UncheckedFileError
from core.domain.git.changes import hash_values
from core.domain.git.patch import Patch
from protocol.git import FileDiff
from protocol.paths import to_wire


def hash_old_content(content: bytes) -> str:
    """Return the key of a stored patch. A blob id would differ between a Turn's diff and git's."""
    return hashlib.sha256(content).hexdigest()


async def narrow_to_unviewed_lines(
    viewed_marks: ViewedMarks, thread_id: str, view: DiffView, files: ComparedFiles
) -> ComparedFiles:
    """Return `files`, with each one that changed after it was viewed compared with the viewed version.

    That needs a mark on a diff with the same old side. With another, the lines between the two old sides would be
    hidden although nobody viewed them.
    """
    file_diffs = [file_diff for _, file_diff in files]
    viewed_marks.annotate_files(thread_id, file_diffs, {})
    changed = [comparison for comparison, file_diff in files if file_diff.viewed == "changed"]
    patches: dict[bytes, Patch] = {}
    async for inputs in iter_file_inputs(view.repository, changed):
        viewed_patches = [_find_viewed_patch(viewed_marks, thread_id, file_input) for file_input in inputs]
        pairs = await asyncio.to_thread(_pair_contents, inputs, viewed_patches)
        patches |= await diff_contents(pairs, view.options)
    return [
        (comparison._replace(patch=patch), _describe_narrowed_file(file_diff, patch))
        if (patch := patches.get(comparison.change.path)) and patch.body
        else (comparison, file_diff)
        for comparison, file_diff in files
    ]


def _find_viewed_patch(viewed_marks: ViewedMarks, thread_id: str, file_input: FileInput) -> bytes | None:
    if file_input.old is None:
        return None
    path = to_wire(file_input.comparison.change.path)
    return viewed_marks.find_patch(thread_id, path, hash_old_content(file_input.old))


def _pair_contents(
    inputs: Collection[FileInput], viewed_patches: Collection[bytes | None]
) -> dict[bytes, tuple[bytes, bytes]]:
    """Return the viewed and the current content of each text file that has a viewed patch."""
    pairs = {}
    for file_input, viewed_patch in zip(inputs, viewed_patches, strict=True):
        with contextlib.suppress(UncheckedFileError):
            if viewed_patch is not None and (file := file_input.build_changed_file()) and not file.is_deleted:
                pairs[file_input.comparison.change.path] = apply_patch(file.old, viewed_patch)[0], file.new
    return pairs


def _describe_narrowed_file(file_diff: FileDiff, patch: Patch) -> FileDiff:
    return file_diff.model_copy(
        update={
            "since_viewed": True,
            "additions": patch.additions,
            "deletions": patch.deletions,
            "old_blob": None,
            "hunk_scopes": [],
            # These hunks are not those that a write would apply, so the revision must not authorize one.
            "revision": hash_values(file_diff.revision, hashlib.sha256(patch.body).digest()),
        }
    )
