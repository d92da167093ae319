"""Validates a request to revert a Turn, and selects the steps, hunks and staging that it names."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from core.adapters.checkpoints.capture import encode_blob, read_stored_content
from core.adapters.git.patches import DiffOptions, diff_blobs
from core.application.turns.checkpoints import CheckpointManager, RecordedTurn
from core.domain.checkpoint import Step, is_same_entry
from core.domain.git.patch import Patch
from core.domain.git.selection import collect_changed_lines, revert_lines, select_lines
from core.domain.paging import take_page
from core.domain.paths import format_path_list, is_within_any, iter_parents, parse_file_path, parse_path
from core.domain.turn_boundary import StagingChange
from protocol.conversation import Turn
from protocol.errors import WorkbenchError
from protocol.limits import KIB
from protocol.paths import to_wire
from protocol.revert import TurnRevertParams

MAX_LISTED_BYTES = 200 * KIB


class PartialRevert(NamedTuple):
    """The content of a file at the Turn's end, and that content with the selected hunks reverted."""

    end_content: bytes
    reverted_content: bytes


class RevertSelection(NamedTuple):
    """What to revert. The step of a path in `partial_reverts` has the reverted content as its `before`.

    `ignored_paths` are those of the Turn's ignored files that lie within the selection.
    """

    steps: list[Step]
    staging: list[StagingChange]
    ignored_paths: set[bytes]
    partial_reverts: dict[bytes, PartialRevert]


def require_revertible(recorded: RecordedTurn, root: bytes) -> None:
    """Raise CONFLICT unless the Turn has ended, and ran in the workspace at `root`."""
    if recorded.state == "running":
        raise WorkbenchError(
            "CONFLICT", "This Turn is still active. Complete or interrupt it first.", retryable=True
        )
    if recorded.root != root:
        raise WorkbenchError(
            "CONFLICT",
            f"This Turn ran in {to_wire(recorded.root)}, and its Thread now works in {to_wire(root)}. A Turn is "
            "reverted only where it ran.",
        )


async def select_changes(
    checkpoints: CheckpointManager, recorded: RecordedTurn, params: TurnRevertParams
) -> RevertSelection:
    """Select the changes that `paths`, `excluded_paths` and `hunks` of `params` name."""
    hunks_by_path = _group_hunks(params)
    if recorded.state == "recovered" and params.paths is None and not hunks_by_path:
        raise WorkbenchError(
            "INVALID_REQUEST",
            "This Turn's end was not recorded, so its changes may include later ones. Look at its diff, then "
            "name the files to revert in `paths`.",
        )
    included = (
        {b""} if params.paths is None and not hunks_by_path else set(map(parse_path, params.paths or ()))
    )
    steps, staging, ignored_paths = _select_paths(
        recorded, {*included, *hunks_by_path}, set(map(parse_path, params.excluded_paths))
    )
    if unmatched := hunks_by_path.keys() - {step.path for step in steps if step.old or step.new}:
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"`hunks` needs a file of this Turn's diff that is not excluded; got {format_path_list(unmatched)}.",
        )
    partial_reverts = {}
    for index, step in enumerate(steps):
        if step.path in hunks_by_path and (
            narrowed := await _select_hunks(checkpoints, step, hunks_by_path[step.path])
        ):
            steps[index], partial_reverts[step.path] = narrowed
            staging = [change for change in staging if change.path != step.origin]
    return RevertSelection(steps, staging, ignored_paths, partial_reverts)


def format_turn_name(turn: Turn) -> str:
    """Format the number and the first line of the prompt of `turn`."""
    return f"Turn {turn.number}: {turn.prompt.strip().partition('\n')[0][:80]}"


def take_path_page(paths: Sequence[bytes]) -> list[str]:
    return take_page(map(to_wire, paths), len(paths), MAX_LISTED_BYTES)[0]


def _group_hunks(params: TurnRevertParams) -> Mapping[bytes, list[int]]:
    if params.hunks == []:
        raise WorkbenchError("INVALID_REQUEST", "Nothing is selected. Omit `hunks` to select whole files.")
    hunks_by_path = defaultdict(list)
    for choice in params.hunks or ():
        if not isinstance(choice, int):
            hunks_by_path[parse_file_path(choice.path)].append(choice.index)
        elif params.paths and len(params.paths) == 1:
            hunks_by_path[parse_file_path(params.paths[0])].append(choice)
        else:
            raise WorkbenchError("INVALID_REQUEST", "A hunk index in `hunks` needs exactly one file path.")
    return dict(hunks_by_path)


def _select_paths(
    recorded: RecordedTurn, included: set[bytes], excluded: set[bytes]
) -> tuple[list[Step], list[StagingChange], set[bytes]]:
    """Select what lies within `included` and outside `excluded`, and the steps of the directories above it."""
    steps, staging = recorded.changes.steps, recorded.end.staging
    ignored_paths = {step.path for step in recorded.ignored_steps}
    if included == {b""} and not excluded:
        return list(steps), staging, ignored_paths
    known = ignored_paths | {
        *(path for step in steps for path in step.paths),
        *(change.path for change in staging),
    }
    if (
        unknown := (included | excluded)
        - known
        - {parent for path in known for parent in iter_parents(path)}
        - {b""}
    ):
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"This Turn has no captured change to {format_path_list(unknown)}. `turn/changes` lists what it changed.",
            details={"paths": take_path_page(sorted(unknown))},
        )
    # Either name of a moved file selects both, in the index too.
    for paths in (included, excluded):
        paths.update([path for step in steps if step.origin and step.is_within(paths) for path in step.paths])

    def is_selected(path: bytes) -> bool:
        return is_within_any(path, included) and not is_within_any(path, excluded)

    selected = [step for step in steps if is_selected(step.path)]
    selected_paths = {path for step in selected for path in step.paths}
    ancestors = {parent for path in selected_paths for parent in iter_parents(path)} - selected_paths
    selected += [step for step in steps if step.path in ancestors and not (step.old or step.new)]
    return (
        selected,
        [change for change in staging if is_selected(change.path)],
        set(filter(is_selected, ignored_paths)),
    )


async def _select_hunks(
    checkpoints: CheckpointManager, step: Step, hunks: Collection[int]
) -> tuple[Step, PartialRevert] | None:
    """Narrow `step` to `hunks`, which leaves the file's name and mode. Return None if they are its whole change."""
    cache, patch = checkpoints.object_cache, Patch()
    if step.is_end_captured:
        await asyncio.to_thread(cache.write_objects, [step])
        patches = await diff_blobs(cache.repository, {step.path: (step.old, step.new)}, DiffOptions())
        patch = patches.by_path.get(step.path, patch)
    if not patch.body:
        raise WorkbenchError("INVALID_REQUEST", f"{to_wire(step.path)} has no hunks. Revert the whole file.")
    lines, before, after = select_lines(patch.body, hunks, ()), step.before, step.after
    is_complete = lines == collect_changed_lines(patch.body)
    if not (before and after and before.kind == after.kind == "file"):
        if is_complete:
            return None
        raise WorkbenchError(
            "INVALID_REQUEST", f"{to_wire(step.path)} changed its type. Revert the whole file."
        )
    if is_complete and not step.origin and is_same_entry(before, after._replace(oid=before.oid)):
        return None
    end_content = await asyncio.to_thread(read_stored_content, checkpoints.store, after.oid)
    content = revert_lines(end_content, patch.body, lines)
    target = after._replace(size=len(content), oid=encode_blob(content)[0])
    return Step(step.path, target, after), PartialRevert(end_content, content)
