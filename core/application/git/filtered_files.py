"""Stages and discards changes to files whose blob differs from their content on disk.

A clean filter may be lossy: nbstripout removes a notebook's outputs, so no diff shows them. Restoring such a
file is therefore a three-way merge, with the file's present blob as the base, the content on disk as one
side and the target blob as the other. The result is accepted only if git converts it to the target blob.
"""

import asyncio
import stat
from collections.abc import Collection, Mapping
from typing import NamedTuple

from core.adapters.git.conversions import read_conversions, store_scratch_files
from core.adapters.git.objects import write_blob
from core.adapters.git.private_index import check_out_to_scratch, create_scratch_directory
from core.adapters.git.repository import GitRepository
from core.adapters.git.scratch_tree import copy_files, merge_blob_change, move_scratch_file, read_scratch_file
from core.domain.git.conversion import Conversion
from core.domain.paths import format_path_list, join_path
from core.domain.states import Blob
from protocol.errors import ErrorReason, WorkbenchError
from protocol.paths import to_wire


class _Problem(NamedTuple):
    """Why a conversion prevents a change. `template` takes the conversion's label."""

    reason: ErrorReason
    template: str


_HIDDEN_CONTENT = _Problem(
    "filter_hides_content", "has content that {} keeps out of the diff, and this discard cannot preserve it"
)
_UNSTABLE_BLOB = _Problem(
    "filter_unconverted_blob",
    "would still be modified after a discard, because it was stored without {}. "
    "Stage it to store its converted form",
)
_INVALID_SELECTION = _Problem(
    "filter_rejects_selection", "would not be valid for {} with only these lines changed"
)


async def write_partial_blob(
    repository: GitRepository, path: bytes, mode: int, content: bytes, conversion: Conversion
) -> Blob:
    """Store `content`, which has part of a change. Raise CONFLICT if the path's filter could not produce it."""
    blob = Blob(mode, await write_blob(repository, [content]))
    if conversion.filter_name:
        async with check_out_to_scratch(repository, {path: blob}) as directory:
            if await _find_mismatches(repository, directory, {path: blob}):
                raise _make_conversion_error(_INVALID_SELECTION, [path], conversion, is_partial=True)
    return blob


async def reconcile_checkout(
    repository: GitRepository,
    directory: bytes,
    targets: Mapping[bytes, Blob],
    disk_paths: Mapping[bytes, bytes],
    *,
    is_partial: bool,
) -> dict[bytes, Conversion]:
    """Merge what no diff showed into the checkout of `targets` in `directory`, and return the merged files.

    `disk_paths` maps a target's path to the workspace file that it replaces, which differs for a rename.
    Raise CONFLICT if such content would be lost, or if git would not convert a file back to its target.
    """
    conversions = await read_conversions(
        repository, [path for path, blob in targets.items() if stat.S_ISREG(blob.mode)]
    )
    targets = {path: targets[path] for path in conversions}
    if paths := await _find_mismatches(repository, directory, targets):
        problem = _INVALID_SELECTION if is_partial else _UNSTABLE_BLOB
        raise _make_conversion_error(problem, paths, conversions[paths[0]], is_partial=is_partial)
    # Without a filter only the representation can differ, and a whole-file discard resets that.
    lossy_paths = {
        path: disk_paths[path]
        for path, conversion in conversions.items()
        if path in disk_paths and not conversion.stores_pointer and (conversion.filter_name or is_partial)
    }
    if not lossy_paths:
        return {}
    merged_paths, paths = await _merge_hidden_content(
        repository, directory, targets, lossy_paths, conversions
    )
    paths += await _find_mismatches(repository, directory, {path: targets[path] for path in merged_paths})
    if paths:
        conversion = conversions[paths[0]]
        raise _make_conversion_error(
            _HIDDEN_CONTENT, [disk_paths[path] for path in paths], conversion, is_partial=is_partial
        )
    return {path: conversions[path] for path in merged_paths}


async def _merge_hidden_content(
    repository: GitRepository,
    directory: bytes,
    targets: Mapping[bytes, Blob],
    disk_paths: Mapping[bytes, bytes],
    conversions: Mapping[bytes, Conversion],
) -> tuple[set[bytes], list[bytes]]:
    """Return the paths that were merged into `directory`, and those whose merge failed."""
    merged_paths: set[bytes] = set()
    with create_scratch_directory() as scratch_directory:
        copy_directory = join_path(scratch_directory, repository.prefix.rstrip(b"/"))
        uncopied_paths = await asyncio.to_thread(
            copy_files, repository, disk_paths.values(), scratch_directory
        )
        failed_paths = [path for path, disk_path in disk_paths.items() if disk_path in uncopied_paths]
        old_blobs = {
            disk_path: targets[path]
            for path, disk_path in disk_paths.items()
            if disk_path not in uncopied_paths
        }
        # A file that its filter rejects is omitted: its diff was unfiltered, and so showed everything.
        base_blobs = await store_scratch_files(repository, copy_directory, old_blobs, old_blobs)
        async with check_out_to_scratch(repository, base_blobs) as round_trip_directory:
            for path, disk_path in disk_paths.items():
                if disk_path not in base_blobs or await asyncio.to_thread(
                    _has_same_content, conversions[path], disk_path, copy_directory, round_trip_directory
                ):
                    continue
                if await merge_blob_change(
                    repository, join_path(copy_directory, disk_path), base_blobs[disk_path], targets[path]
                ):
                    move_scratch_file(join_path(copy_directory, disk_path), join_path(directory, path))
                    merged_paths.add(path)
                else:
                    failed_paths.append(path)
    return merged_paths, failed_paths


def _has_same_content(conversion: Conversion, path: bytes, *directories: bytes) -> bool:
    first, second = (
        conversion.collapse_ident(read_scratch_file(directory, path)) for directory in directories
    )
    return first == second


async def _find_mismatches(
    repository: GitRepository, directory: bytes, blobs: Mapping[bytes, Blob]
) -> list[bytes]:
    """Return the paths whose file in `directory` git does not convert to its blob in `blobs`."""
    stored_blobs = await store_scratch_files(repository, directory, blobs, blobs)
    return [
        path for path, blob in blobs.items() if path not in stored_blobs or stored_blobs[path].oid != blob.oid
    ]


def make_hidden_change_error(conversions: Mapping[bytes, Conversion]) -> WorkbenchError:
    """Return the error for a discard that would change nothing, as the files differ only in filtered content."""
    template = "differs only in content that {} keeps out of the diff. Stage it to clear it from the list"
    return _make_conversion_error(
        _Problem("filter_hides_content", template),
        conversions,
        conversions[min(conversions)],
        is_partial=False,
    )


def _make_conversion_error(
    problem: _Problem, paths: Collection[bytes], conversion: Conversion, *, is_partial: bool
) -> WorkbenchError:
    remedy = (
        "Choose other lines or the whole file, or edit it."
        if is_partial
        else "Pass `overwrite` to write it as a checkout does; undo reverses that."
    )
    return WorkbenchError(
        "CONFLICT",
        f"{format_path_list(paths)} {problem.template.format(conversion.label)}. Nothing was changed. {remedy}",
        reason=problem.reason,
        details={
            "overwritable": not is_partial,
            "paths": [to_wire(path) for path in sorted(paths)[:100]],
            "pathCount": len(paths),
            "filter": conversion.label,
        },
    )
