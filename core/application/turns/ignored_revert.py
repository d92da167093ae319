"""Plans the restore of the ignored files that a Turn deleted or overwrote. It never fails and deletes nothing."""

import asyncio
import contextlib
import stat
from collections.abc import Collection, Sequence
from typing import NamedTuple

from core.adapters.checkpoints.capture import read_stored_content
from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.writing import FileEdit, require_writable
from core.adapters.store.pack import Pack
from core.application.turns.checkpoints import CheckpointManager, RecordedTurn
from core.application.turns.file_revert import FileRevert, is_in_state
from core.domain.checkpoint import CheckpointEntry, Step
from core.domain.generated_paths import is_generated_path
from core.domain.ignored_rules import get_database_path, is_overwritten_by_default, list_journal_paths
from core.domain.paths import iter_parents
from protocol.errors import WorkbenchError
from protocol.revert import RevertOutcome
from protocol.turn import MAX_CHECKPOINT_FILE_BYTES


class IgnoredPlan(NamedTuple):
    """The edits and outcomes for ignored files. A file that is in its start state has no outcome."""

    edits: list[FileEdit]
    outcomes: dict[bytes, RevertOutcome]


class IgnoredStates(NamedTuple):
    """Paths of a Turn's ignored steps: those restored without being named, and those now in either end's state."""

    default: set[bytes]
    at_start: set[bytes]
    at_end: set[bytes]


def read_ignored_states(checkpoints: CheckpointManager, recorded: RecordedTurn) -> IgnoredStates:
    """Compare the Turn's ignored files with the disk. This blocks."""
    states = IgnoredStates(set(), set(), set())
    if not recorded.ignored_steps:
        return states
    with contextlib.suppress(WorkbenchError, OSError), ConfinedDirectory(recorded.root) as root_directory:
        for step in recorded.ignored_steps:
            with contextlib.suppress(WorkbenchError, OSError):
                if _is_restored_by_default(checkpoints, step):
                    states.default.add(step.path)
                if is_in_state(root_directory, step.path, step.before):
                    states.at_start.add(step.path)
                elif is_in_state(root_directory, step.path, step.after):
                    states.at_end.add(step.path)
    deleted_paths = {step.path for step in recorded.ignored_steps if not step.after}
    for path in list(states.default):
        if (database_path := get_database_path(path)) and database_path not in deleted_paths:
            states.default.remove(path)
    return states


async def plan_ignored_steps(
    checkpoints: CheckpointManager,
    root: bytes,
    steps: Sequence[Step],
    overwritable_paths: Collection[bytes],
    scratch: Pack,
) -> IgnoredPlan:
    """Plan `steps`. A file that conflicts or cannot be read is `skipped`, unless in `overwritable_paths`."""
    plan = IgnoredPlan([], {})
    for step in steps:
        file_plan = FileRevert(checkpoints, root, scratch, step.path in overwritable_paths)
        try:
            if not await asyncio.to_thread(_is_replaceable, root, step.path, step.path in overwritable_paths):
                plan.outcomes[step.path] = "skipped"
                continue
            # Without a merge base, `overwrite` replaces whatever is there.
            unmergeable_step = step._replace(after=CheckpointEntry("ignored"))
            await file_plan.plan_steps([unmergeable_step if step.path in overwritable_paths else step])
            if file_plan.conflicts:
                plan.outcomes[step.path] = "skipped"
        except WorkbenchError, OSError:
            plan.outcomes[step.path] = "skipped"
        else:
            plan.edits.extend(file_plan.edits)
            plan.outcomes.update(file_plan.outcomes)
    return await asyncio.to_thread(_skip_inconsistent_databases, root, plan, {step.path for step in steps})


def select_ignored_steps(
    recorded: RecordedTurn,
    states: IgnoredStates,
    selected_paths: Collection[bytes],
    named_paths: Collection[bytes],
) -> list[Step]:
    """Return the steps at `selected_paths` that are restored by default or named. A database's name includes its
    journal files."""
    return [
        step
        for step in recorded.ignored_steps
        if (step.path in selected_paths and (step.path in states.default or step.path in named_paths))
        or (get_database_path(step.path) in named_paths and get_database_path(step.path) in selected_paths)
    ]


def find_protected_paths(recorded: RecordedTurn, restored_paths: Collection[bytes]) -> set[bytes]:
    """Return the files that may be the only copy on disk of some content, if only `restored_paths` come back.

    Those are the traced copies of any other ignored file, and every added file if one was deleted or truncated.
    """
    missing_steps = [step for step in recorded.ignored_steps if step.path not in restored_paths]
    missing_paths = {step.path for step in missing_steps}
    has_lost_content = any(map(_is_content_lost, missing_steps))
    end = recorded.end
    return end.imported | {
        step.path
        for step in recorded.changes.files
        if not step.origin
        and (
            step.path in end.possible_copies
            or not missing_paths.isdisjoint(end.ignored_sources.get(step.path, ()))
            or (has_lost_content and not step.old and step.after and step.after.size)
        )
    }


def _is_content_lost(step: Step) -> bool:
    path, before, after, _ = step
    if (
        not (before and before.kind == "file" and before.size)
        or is_generated_path(path)
        or get_database_path(path)
    ):
        return False
    return after is None or (after.is_captured and after.size < before.size)


def _is_restored_by_default(checkpoints: CheckpointManager, step: Step) -> bool:
    """Return whether the Turn deleted the file, or it is text."""
    if not (step.after and step.before):
        return True
    content = read_stored_content(checkpoints.store, step.before.oid)
    return step.before.kind == "file" and is_overwritten_by_default(content)


def _is_replaceable(root: bytes, path: bytes, may_be_large: bool) -> bool:
    """Return whether `path` can be written without removing a directory or a parent, or a backup of unlimited size.

    Raise PermissionError if its directory is read-only, as one that a container created may be.
    """
    with ConfinedDirectory(root) as root_directory:
        parents = {parent: info for parent in iter_parents(path) if (info := root_directory.get_stat(parent))}
        if not all(stat.S_ISDIR(info.st_mode) for info in parents.values()):
            return False
        if parents:
            require_writable(root_directory, max(parents, key=len))
        info = root_directory.get_stat(path)
    if info is None or stat.S_ISLNK(info.st_mode):
        return True
    return stat.S_ISREG(info.st_mode) and (may_be_large or info.st_size <= MAX_CHECKPOINT_FILE_BYTES)


def _skip_inconsistent_databases(
    root: bytes, plan: IgnoredPlan, selected_paths: Collection[bytes]
) -> IgnoredPlan:
    """Skip a database together with its journal files, unless all of them that exist would be in their start state."""
    skipped_paths: set[bytes] = set()
    with ConfinedDirectory(root) as root_directory:
        for database_path in {get_database_path(edit.path) or edit.path for edit in plan.edits}:
            group = [database_path, *list_journal_paths(database_path)]
            for path in group:
                with contextlib.suppress(WorkbenchError, OSError):
                    info = None if path in selected_paths else root_directory.get_stat(path)
                    if plan.outcomes.get(path) == "skipped" or (info and info.st_size):
                        skipped_paths.update(group)
    outcomes: dict[bytes, RevertOutcome] = {
        path: "skipped" if path in skipped_paths else outcome for path, outcome in plan.outcomes.items()
    }
    return IgnoredPlan([edit for edit in plan.edits if edit.path not in skipped_paths], outcomes)
