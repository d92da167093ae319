"""Describes what a Turn did that its diff does not show."""

from collections.abc import Collection, Iterator, Mapping

from core.application.turns.checkpoints import RecordedTurn
from core.application.turns.ref_effects import describe_ref_changes
from core.domain.checkpoint import UncapturedChange
from core.domain.paging import take_page, truncate_to_json_bytes
from core.domain.paths import format_path_list, iter_parents
from core.domain.turn_boundary import RefChange, RepositoryState
from protocol.conversation import Turn
from protocol.limits import KIB
from protocol.paths import from_wire, to_wire
from protocol.turn import EffectKind, TurnEffect

_MAX_PATHS = 20
_MAX_TEXT_BYTES = 4 * KIB


def list_effects(recorded: RecordedTurn, restored_refs: Collection[RefChange]) -> list[TurnEffect]:
    """List the effects, the most harmful first."""
    changes, end, effects = recorded.changes, recorded.end, []
    if recorded.failure:
        summary = (
            f"The checkpoint failed, so changes may be missing: "
            f"{truncate_to_json_bytes(recorded.failure, _MAX_TEXT_BYTES)}"
        )
        effects.append(TurnEffect(kind="checkpoint_failed", summary=summary))
    deleted = {path for path, change in get_not_captured(recorded).items() if change.status == "deleted"}
    deleted.update([path for path in end.deleted_uncaptured if deleted.isdisjoint(iter_parents(path))])
    ignored_deleted = {step.path for step in recorded.ignored_steps if not step.after}
    ignored_overwritten = [step.path for step in recorded.ignored_steps if step.after]
    start_only = [step.path for step in changes.steps if not step.is_end_captured]
    effects += _describe_paths(
        "uncaptured_deleted", deleted, "Deleted or moved {}, which no checkpoint holds."
    )
    effects += _describe_paths(
        "uncaptured_overwritten", end.overwritten_uncaptured, "Changed {}, which no checkpoint holds."
    )
    effects += _describe_paths(
        "end_not_captured", start_only, "Changed {}. The new content is not captured, so no diff shows it."
    )
    effects += _describe_paths("ignored_deleted", ignored_deleted, "Deleted {} (ignored).")
    effects += _describe_paths("ignored_overwritten", ignored_overwritten, "Changed {} (ignored).")
    if recorded.start_repository and end.repository:
        effects += describe_ref_changes(
            recorded.start_repository, end.repository, end.ref_changes, restored_refs
        )
        effects += _describe_repository(recorded.start_repository, end.repository)
    staged = [change.path for change in end.staging]
    return [*effects, *_describe_paths("index_changed", staged, "Changed what is staged for {}.")]


def describe_missed_checkpoints(turn: Turn) -> list[TurnEffect]:
    if not (count := turn.missed_checkpoint_count):
        return []
    summary = f"Missed {count:,} checkpoint{'s' * (count > 1)}, so its diff or the timeline may lack changes."
    return [TurnEffect(kind="checkpoint_missed", summary=summary)]


def get_not_captured(recorded: RecordedTurn) -> dict[bytes, UncapturedChange]:
    """Return the uncaptured changes, except those at or above a captured ignored file."""
    captured = {path for step in recorded.ignored_steps for path in (step.path, *iter_parents(step.path))}
    return {path: change for path, change in recorded.changes.not_captured.items() if path not in captured}


def format_paths(paths: Collection[bytes]) -> str:
    return truncate_to_json_bytes(format_path_list(paths), _MAX_TEXT_BYTES)


def _describe_paths(kind: EffectKind, paths: Collection[bytes], template: str) -> Iterator[TurnEffect]:
    if paths:
        listed, _ = take_page(map(to_wire, sorted(paths)), _MAX_PATHS, _MAX_TEXT_BYTES)
        summary = template.format(format_paths(paths))
        yield TurnEffect(kind=kind, summary=summary, paths=listed, path_count=len(paths))


def _describe_repository(start: RepositoryState, end: RepositoryState) -> Iterator[TurnEffect]:
    if start.hooks is not None and end.hooks is not None:
        changed = _list_changed_keys(start.hooks, end.hooks)
        names_by_verb = {
            "Added": changed - start.hooks.keys(),
            "Changed": changed & start.hooks.keys() & end.hooks.keys(),
            "Removed": changed - end.hooks.keys(),
        }
        for verb, names in names_by_verb.items():
            yield from _describe_names(
                "hooks_changed", names, f"{verb} the git {'hook' if len(names) == 1 else 'hooks'} {{}}."
            )
    if start.config is not None and end.config is not None:
        yield from _describe_names(
            "config_changed", _list_changed_keys(start.config, end.config), "Changed git config: {}."
        )
    if end.operation and end.operation != start.operation:
        summary = f"Left a git {end.operation} in progress, which a revert does not abort."
        yield TurnEffect(kind="operation_started", summary=summary)


def _describe_names(kind: EffectKind, names: Collection[str], template: str) -> Iterator[TurnEffect]:
    if names:
        yield TurnEffect(kind=kind, summary=template.format(format_paths(list(map(from_wire, names)))))


def _list_changed_keys(start: Mapping[str, str], end: Mapping[str, str]) -> set[str]:
    return {key for key, _ in start.items() ^ end.items()}
