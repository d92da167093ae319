"""Describes what a Turn did to branches, tags and the stash, and determines which of that has been restored."""

import contextlib
from collections.abc import Collection, Iterator, Sequence

from core.adapters.checkpoints.repository_state import read_repository_state
from core.adapters.git.refs import count_divergent_commits
from core.adapters.git.repository import GitRepository
from core.adapters.git.runner import GitCommandError
from core.domain.turn_boundary import DETACHED_HEAD, RefChange, RepositoryState
from core.domain.undo_context import STASH_REF, RefUpdate
from protocol.turn import EffectKind, TurnEffect

_MAX_REF_EFFECTS = 20
_MAX_NAME_LENGTH = 300


def describe_ref_changes(
    start: RepositoryState,
    end: RepositoryState,
    changes: Sequence[RefChange],
    restored: Collection[RefChange],
) -> Iterator[TurnEffect]:
    """Yield an effect for each of the first `changes`, the destructive ones first, and one if HEAD was switched."""
    head_ref = f"refs/heads/{end.branch}" if end.branch and end.branch == start.branch else None
    for change in sorted(changes, key=lambda change: not change.is_destructive)[:_MAX_REF_EFFECTS]:
        kind, summary = _describe_change(change)
        effect = TurnEffect(
            kind="head_moved" if change.ref == head_ref else kind,
            summary=summary,
            old_commit=change.old,
            new_commit=change.new,
            ref=get_ref_id(change),
        )
        if change.is_destructive:
            effect.ref_state = "restored" if change in restored else "restorable"
        yield effect
    if len(changes) > _MAX_REF_EFFECTS:
        yield TurnEffect(
            kind="refs_changed", summary=f"Changed {len(changes) - _MAX_REF_EFFECTS:,} more of the refs."
        )
    is_described = any(change.ref == head_ref for change in changes)
    if (start.head, start.branch) != (end.head, end.branch) and not is_described:
        summary = f"Moved HEAD from {_format_head(start)} to {_format_head(end)}."
        yield TurnEffect(kind="head_moved", summary=summary, old_commit=start.head, new_commit=end.head)


async def find_restored_changes(repository: GitRepository, changes: Sequence[RefChange]) -> set[RefChange]:
    """Return the destructive `changes` whose ref has its old value again, or a branch that descends from it."""
    state, restored = await read_repository_state(repository), set()
    for change in (change for change in changes if change.is_destructive):
        ref, end_value, old_value = build_restore_update(change)
        current = (state.refs or {}).get(ref)
        if current == old_value or (ref == STASH_REF and old_value in state.stashes):
            restored.add(change)
        elif current and old_value and current != end_value and ref.startswith("refs/heads/"):
            # Git may have pruned the old commit.
            with contextlib.suppress(GitCommandError):
                if not (await count_divergent_commits(repository, old_value, current))[0]:
                    restored.add(change)
    return restored


def build_restore_update(change: RefChange) -> RefUpdate:
    """Return the update that reverses `change`. The commits of a detached HEAD get a new branch."""
    if change.ref == DETACHED_HEAD:
        return RefUpdate(f"refs/heads/detached-{(change.old or '')[:10]}", None, change.old)
    return RefUpdate(change.ref, change.new, change.old)


def get_ref_id(change: RefChange) -> str:
    """Return what identifies `change` within its Turn: the ref's full name, or a stash's commit."""
    return (change.old or change.new or "") if change.ref == STASH_REF else change.ref


def format_ref(ref: str) -> str:
    _, namespace, name = ref.split("/", 2)
    return f"{'tag' if namespace == 'tags' else 'branch'} {name[:_MAX_NAME_LENGTH]}"


def _describe_change(change: RefChange) -> tuple[EffectKind, str]:
    ref, old, new, dropped_count, added_count = change
    commit = (old or new or "")[:10]
    if ref == STASH_REF:
        return (
            ("stash_dropped", f"Dropped the stash {commit}.")
            if old
            else ("stash_created", f"Created the stash {commit}.")
        )
    if ref == DETACHED_HEAD:
        return "ref_deleted", f"Left the detached commit {commit}, which no branch or tag reaches."
    name = format_ref(ref)
    if not (old and new):
        return (
            ("ref_deleted", f"Deleted {name} ({commit}).")
            if old
            else ("ref_created", f"Created {name} ({commit}).")
        )
    if dropped_count and added_count:
        return (
            "ref_moved",
            f"Rewrote {name}: dropped {_format_commit_count(dropped_count)} and added {added_count:,}.",
        )
    if count := dropped_count or added_count:
        return (
            "ref_moved",
            f"Moved {name} {'back' if dropped_count else 'forward'} {_format_commit_count(count)}.",
        )
    return "ref_moved", f"Moved {name} from {commit} to {new[:10]}."


def _format_commit_count(count: int) -> str:
    return "1 commit" if count == 1 else f"{count:,} commits"


def _format_head(state: RepositoryState) -> str:
    return f"{state.branch or 'a detached HEAD'} ({state.head[:10] if state.head else 'no commit'})"
