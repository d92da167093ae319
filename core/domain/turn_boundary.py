"""What a Turn's start and end record beside the captured files. Both are stored as JSON, so only add fields."""

from dataclasses import dataclass, field
from typing import NamedTuple

from core.domain.checkpoint import CheckpointEntry
from core.domain.states import Blob, IndexState

DETACHED_HEAD = "HEAD"


class StagedEntry(NamedTuple):
    """A path at which the index differs from HEAD."""

    committed: Blob | None
    staged: IndexState


class RepositoryState(NamedTuple):
    """The state of the git directory. The index is the tree of `head`, with the entries of `staged` on top.

    `refs` maps the full name of each branch and tag to its object. `hooks` and `config` map each hook name and
    config key to a digest. All three are None in a record that was stored without them.
    """

    head: str | None
    branch: str | None
    staged: dict[bytes, StagedEntry]
    stashes: list[str]
    operation: str | None
    refs: dict[str, str] | None = None
    hooks: dict[str, str] | None = None
    config: dict[str, str] | None = None

    @property
    def tips(self) -> set[str]:
        """The objects that HEAD, the branches, the tags and the stashes point to."""
        return {*filter(None, [self.head]), *self.stashes, *(self.refs or {}).values()}


class RefChange(NamedTuple):
    """An update of `ref` from object `old` to `new`, where None is absent.

    For STASH_REF it adds or drops one stash, and for DETACHED_HEAD it leaves a commit that no ref reaches. The
    counts are of the commits that only `old` or only `new` reaches, and None if unknown.
    """

    ref: str
    old: str | None
    new: str | None
    dropped_count: int | None = None
    added_count: int | None = None

    @property
    def is_destructive(self) -> bool:
        """Whether it is neither a creation nor a fast-forward."""
        return self.old is not None and self.dropped_count != 0


class StagingChange(NamedTuple):
    """A revert sets the index entry from `after` to `before`, while HEAD still has `committed` at `path`."""

    path: bytes
    before: IndexState
    after: IndexState
    committed: Blob | None


class FileSample(NamedTuple):
    """Identifies an uncaptured file without its content. `prefix_digest` covers its first bytes."""

    size: int
    identity: str
    prefix_digest: str


Inventory = dict[bytes, FileSample]
# The sample of a directory that has too many paths to sample.
UNSAMPLED = FileSample(0, "", "")


@dataclass
class TurnStart:
    started_ns: int
    repository: RepositoryState | None = None


@dataclass
class TurnEnd:
    repository: RepositoryState | None = None
    staging: list[StagingChange] = field(default_factory=list)
    ref_changes: list[RefChange] = field(default_factory=list)
    # Names in the `CommitStore`.
    commit_packs: list[str] = field(default_factory=list)
    # The end state of files that only the start captured.
    uncaptured_entries: dict[bytes, CheckpointEntry | None] = field(default_factory=dict)
    git_directories: set[bytes] = field(default_factory=set)
    # Paths of the start's inventory, except the ignored files that it captured.
    deleted_uncaptured: list[bytes] = field(default_factory=list)
    overwritten_uncaptured: list[bytes] = field(default_factory=list)
    # Files whose content came from a path that the start did not capture, so that they may be its only copy.
    imported: set[bytes] = field(default_factory=set)
    # Files that may hold, in any form, uncaptured content that the Turn deleted or truncated.
    possible_copies: set[bytes] = field(default_factory=set)
    # For each traced copy of captured ignored files that the Turn destroyed, the paths of those files.
    ignored_sources: dict[bytes, list[bytes]] = field(default_factory=dict)
