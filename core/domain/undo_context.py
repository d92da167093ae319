"""What an undo entry records beyond files and index entries: one type for each kind of transaction."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, NotRequired, TypedDict

from protocol.git import Operation

# The git `operation` in progress, and the content of each state file or ref that a commit removes, by name.
type OperationState = dict[str, str]

STASH_REF = "refs/stash"


class Span(NamedTuple):
    """A byte range in an undo entry's pack."""

    offset: int
    size: int


class StagingContext(NamedTuple):
    """`head` is the commit at which the index was changed, or None on an unborn branch."""

    head: str | None


class HeadMove(NamedTuple):
    """An update of the current branch from commit `before` to `after`, where None is an unborn branch.

    With `checkout`, the working tree and index are updated too. `notes_before` and `notes_after` hold the state
    of an operation such as a merge, which a commit ends and its undo resumes. The field names are stored keys.
    """

    branch: str | None
    before: str | None
    after: str | None
    checkout: bool
    notes_before: OperationState | None = None
    notes_after: OperationState | None = None

    def invert(self) -> HeadMove:
        return self._replace(
            before=self.after, after=self.before, notes_before=self.notes_after, notes_after=self.notes_before
        )


class HeadContext(NamedTuple):
    """A branch update. `commits` is a packfile of the objects that its undo needs and `move.after` cannot reach."""

    move: HeadMove
    commits: Span | None = None


class RefUpdate(NamedTuple):
    """An update of `ref` from object `before` to `after`, where None is absent. For STASH_REF, it adds or drops one
    stash."""

    ref: str
    before: str | None
    after: str | None

    def invert(self) -> RefUpdate:
        return RefUpdate(self.ref, self.after, self.before)


class RefsContext(NamedTuple):
    """Ref updates, of which `head_ref` was checked out. `commits` is a packfile of what they left unreachable."""

    updates: Sequence[RefUpdate]
    head_ref: str | None
    commits: Span | None


class RepositoryState(NamedTuple):
    """HEAD, selected refs by full name, and the content of the state `files` of the `operation` in progress."""

    branch: str | None
    head: str | None
    refs: Mapping[str, str]
    operation: Operation | None
    files: Mapping[str, str]

    @property
    def position(self) -> tuple[str | None, str | None, Operation | None]:
        """What must be unchanged for an undo to apply."""
        return self.branch, self.head, self.operation

    def list_ref_updates(self, target: RepositoryState) -> list[RefUpdate]:
        """Return the updates that turn these refs into those of `target`."""
        updates = (
            RefUpdate(ref, self.refs.get(ref), target.refs.get(ref)) for ref in {*self.refs, *target.refs}
        )
        return sorted(update for update in updates if update.before != update.after)

    def read_rebase_value(self, name: str) -> str | None:
        """Return the one-line state file `name` of the rebase in progress, whichever backend runs it."""
        return (
            self.files.get(f"rebase-merge/{name}", self.files.get(f"rebase-apply/{name}", "")).strip() or None
        )

    @property
    def autostash(self) -> str | None:
        """The stash commit that git applies when the operation ends."""
        return self.refs.get("MERGE_AUTOSTASH") or self.read_rebase_value("autostash")

    def list_commits(self) -> set[str]:
        """Return the commits that restoring this state needs."""
        commits = [self.head, self.autostash, *map(self.read_rebase_value, ("onto", "orig-head"))]
        commits += (oid for ref, oid in self.refs.items() if ref != STASH_REF)
        return {*filter(None, commits), *self.files.get("MERGE_HEAD", "").split()}


class BranchContext(NamedTuple):
    """A git command that changed the repository from `before` to `after`, or its undo.

    The manifest has the steps of `recorded_paths`. The other paths that differ between the two HEADs were clean on
    both sides, so an undo derives their steps from the commits. With None, the manifest has every step.

    `after` is None until the command has ended, and so after a crash. It may then have written any path that
    differs from the commit `target`, and any of `ref_names`. `commits` is a packfile of what `after` cannot reach.
    """

    before: RepositoryState
    after: RepositoryState | None
    recorded_paths: Sequence[str] | None = None
    commits: Span | None = None
    target: str | None = None
    ref_names: Sequence[str] = ()


class StoredThread(TypedDict):
    """The keys of a serialized Thread that restoring its worktree reads."""

    id: str
    title: str
    baseRef: str | None
    worktreeBranch: NotRequired[str | None]


class ArchivedRepository(NamedTuple):
    """The byte range and SHA-256 of the archive of a nested git directory."""

    name: str
    offset: int
    size: int
    digest: str


class WorktreeCleanContext(NamedTuple):
    """A removed worktree. `tip` is None if its branch was already deleted, and `commits` is a packfile."""

    thread: StoredThread
    tip: str | None
    delete_branch: bool
    commits: Span | None = None
    private_refs: Mapping[str, str] = {}
    reflog_commits: Sequence[str] = ()
    repositories: Sequence[ArchivedRepository] = ()
    # Both are None if the directory was already gone.
    layout: dict[str, Any] | None = None
    settings: Mapping[str, str] | None = None


class WorktreeRestoreContext(NamedTuple):
    """A worktree that an undo has restored, which undoing cleans again."""

    thread: StoredThread
    delete_branch: bool


type UndoContext = (
    StagingContext
    | HeadContext
    | RefsContext
    | BranchContext
    | WorktreeCleanContext
    | WorktreeRestoreContext
    | None
)


def serialize_context(context: UndoContext) -> dict[str, Any]:
    """Return the stored form of `context`."""
    match context:
        case None:
            return {}
        case StagingContext(head):
            return {"stagedOn": head}
        case HeadContext(move, commits):
            return {"head": move._asdict(), **({"commits": commits} if commits else {})}
        case RefsContext(updates, head_ref, commits):
            return {"refUpdates": updates, "headRef": head_ref, "commits": commits}
        case BranchContext():
            return {"branchChange": context}
        case WorktreeRestoreContext(thread, delete_branch):
            return {"worktree": {"thread": thread, "deleteBranch": delete_branch, "restored": True}}
        case WorktreeCleanContext():
            required = {
                "thread": context.thread,
                "commit": context.tip,
                "deleteBranch": context.delete_branch,
            }
            optional = {
                "commits": context.commits,
                "refs": context.private_refs,
                "reflog": context.reflog_commits,
                "histories": context.repositories,
                "layout": context.layout,
                "settings": context.settings,
            }
            return {
                "worktree": required | {key: value for key, value in optional.items() if value is not None}
            }


def parse_context(stored: dict[str, Any]) -> UndoContext:
    """Return the context that `serialize_context` stored as `stored`."""
    match stored:
        case {"stagedOn": head}:
            return StagingContext(head)
        case {"head": move}:
            return HeadContext(HeadMove(**move), _parse_span(stored.get("commits")))
        case {"refUpdates": updates, "headRef": head_ref, "commits": commits}:
            return RefsContext([RefUpdate(*update) for update in updates], head_ref, _parse_span(commits))
        case {"branchChange": [before, after, recorded_paths, commits, target, ref_names]}:
            states = RepositoryState(*before), after and RepositoryState(*after)
            return BranchContext(*states, recorded_paths, _parse_span(commits), target, ref_names)
        case {"worktree": {"restored": True} as worktree}:
            return WorktreeRestoreContext(worktree["thread"], worktree["deleteBranch"])
        case {"worktree": worktree}:
            return WorktreeCleanContext(
                worktree["thread"],
                worktree["commit"],
                worktree["deleteBranch"],
                _parse_span(worktree.get("commits")),
                worktree.get("refs", {}),
                worktree.get("reflog", ()),
                [ArchivedRepository(*fields) for fields in worktree.get("histories", ())],
                worktree.get("layout"),
                worktree.get("settings"),
            )
    return None


def _parse_span(stored: list[int] | None) -> Span | None:
    return Span(*stored) if stored else None
