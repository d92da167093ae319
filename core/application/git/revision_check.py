"""Optimistic concurrency control: verifies that changes still have the revisions that the client reviewed."""

import asyncio
import os
from collections.abc import Collection, Mapping
from typing import NamedTuple

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.git.compare import compare_changes
from core.adapters.git.patches import DiffOptions
from core.adapters.git.repository import GitRepository
from core.adapters.git.status import read_status
from core.adapters.os_errors import translate_os_errors
from core.application.transactions.file_edits import read_disk_states
from core.domain.git.changes import Change, build_staged_change
from core.domain.git.conversion import Conversion
from core.domain.git.selection import ChangedLine, collect_changed_lines, select_lines
from core.domain.paths import reject_git_directory
from core.domain.states import GITLINK_MODE, SYMLINK_MODE, FileState
from protocol.errors import WorkbenchError, make_file_changed_error
from protocol.git import Scope, SelectionParams
from protocol.paths import to_wire


class ReviewedChange(NamedTuple):
    """A verified change and its file's state. `includes_working_tree` is false if the client reviewed only the staged
    diff.
    """

    change: Change
    state: FileState | None
    includes_working_tree: bool


class PatchSelection(NamedTuple):
    """The selected `lines` of the patch `body`."""

    body: bytes
    lines: frozenset[ChangedLine]
    conversion: Conversion


async def verify_revisions(
    repository: GitRepository, revisions: Mapping[bytes, str], scope: Scope
) -> list[ReviewedChange]:
    """Return the change at each path of `revisions`. Raise FILE_CHANGED unless it has that revision in
    `scope`.

    No cache is used, because destructive operations depend on the result.
    """
    changes = {
        change.path: change
        for change in (await read_status(repository, revisions)).list_changes(scope).changes
    }
    for path in revisions:
        reject_git_directory(path)
        if path not in changes:
            raise _make_no_change_error(repository, path, scope, revisions[path])
    verified_changes = []
    for path, state in (await read_disk_states(repository.workspace, revisions)).items():
        change = changes[path]
        actual_revision = change.compute_revision(state)
        # With no unstaged changes, the staged diff's revision is equally valid.
        is_fully_staged = change.record.working == " " and change.record.entry
        if revisions[path] not in (
            actual_revision,
            is_fully_staged and build_staged_change(change.record).compute_revision(None),
        ):
            raise make_file_changed_error(to_wire(path), revisions[path], actual_revision)
        verified_changes.append(
            ReviewedChange(change, state, change.on_disk and revisions[path] == actual_revision)
        )
    return verified_changes


async def resolve_selection(
    repository: GitRepository, reviewed_change: ReviewedChange, params: SelectionParams
) -> PatchSelection | None:
    """Return the lines that `params` selects, or None for the whole file.

    The whole file is selected if `hunks` and `lines` are omitted, or cover all of an added, deleted or
    indivisible file.
    """
    if params.hunks is None and params.lines is None:
        return None
    change, state, _ = reviewed_change
    reject_conflicted_file(change)
    comparison = (await compare_changes(repository, [change], DiffOptions()))[0]
    if (actual_revision := change.compute_revision(comparison.state)) != change.compute_revision(state):
        raise make_file_changed_error(to_wire(change.path), params.expected_revision, actual_revision)
    body = comparison.patch.body
    if reason := comparison.read_only_reason:
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"{to_wire(change.path)} can only be changed as a whole. {reason} Omit `hunks` and `lines`.",
            reason="whole_file_only",
            details={"path": to_wire(change.path)},
        )
    modes = (change.old.mode if change.old else None, change.get_new_mode(state))
    lines = await asyncio.to_thread(select_lines, body, params.hunks or (), params.lines or ())
    is_indivisible = comparison.staged_only or bool({SYMLINK_MODE, GITLINK_MODE} & set(modes))
    if (is_indivisible or None in modes) and lines == collect_changed_lines(body):
        return None
    if is_indivisible:
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"This change to {to_wire(change.path)} has no parts. Omit `hunks` and `lines`.",
            reason="whole_file_only",
            details={"path": to_wire(change.path)},
        )
    return PatchSelection(body, lines, comparison.conversion)


def format_summary(
    verb: str, reviewed_changes: Collection[ReviewedChange], selection: PatchSelection | None = None
) -> str:
    """Return the summary of an undo entry, such as "Stage 3 files"."""
    first_path = to_wire(next(iter(reviewed_changes)).change.path)
    return (
        f"{verb} {len(reviewed_changes):,} files"
        if len(reviewed_changes) > 1
        else f"{verb} {'part of ' if selection else ''}{first_path}"
    )


def reject_nested_repository(change: Change) -> None:
    """Raise CONFLICT if `change` is a submodule or a nested repository."""
    if change.record.nested:
        description = "a submodule" if change.record.nested == "submodule" else "a git repository of its own"
        raise WorkbenchError(
            "CONFLICT",
            f"{to_wire(change.path)} is {description}, and its diff does not show the work inside. Add it as a "
            "project to review that, or use git in it.",
        )


def reject_conflicted_file(change: Change) -> None:
    """Raise CONFLICT if `change` has an unresolved merge conflict."""
    if change.record.conflicted:
        raise WorkbenchError(
            "CONFLICT",
            f"{to_wire(change.path)} has a merge conflict, and this would take a side. Choose one with "
            "`workbench resolve`, edit and stage the file, or abort the merge.",
        )


def _make_no_change_error(
    repository: GitRepository, path: bytes, scope: Scope, revision: str
) -> WorkbenchError:
    # Report a path that escapes through a symlink as WORKSPACE_OUT_OF_SCOPE instead.
    with translate_os_errors(path), ConfinedDirectory(repository.workspace) as root_directory:
        root_directory.resolve_path(os.path.dirname(path))
    return WorkbenchError(
        "FILE_CHANGED",
        f"{to_wire(path)} has no change of its own in scope `{scope}`. Read the diff again, and use its paths.",
        details={"path": to_wire(path), "expected": revision, "actual": None},
    )
