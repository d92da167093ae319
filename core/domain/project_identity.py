"""What identifies a project's directory and repository, independently of their path."""

import json
from typing import NamedTuple, Self

_NANOSECONDS_PER_SECOND = 10**9


class ProjectIdentity(NamedTuple):
    """A file id is "<inode number>:<birth time>", which a rename preserves and no copy or archive can.

    The birth time distinguishes a reused inode number. The device number is omitted: it can change at each mount.
    """

    directory_id: str
    # The file ids of the enclosing checkout and of its common git directory. None outside a repository.
    repository_id: str | None
    # The project's path relative to the checkout.
    prefix: str
    # When `git init` or `git clone` ran. Copies preserve it and archives can forge it, so it never confers trust.
    init_time_ns: int | None

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(*json.loads(text))

    def to_json(self) -> str:
        return json.dumps(self)

    @property
    def is_unique(self) -> bool:
        """False if only an inode number is known, which an unrelated directory at another path can share."""
        return not (self.repository_id or self.directory_id).endswith(":")

    def matches(self, current: ProjectIdentity) -> bool:
        """Return whether `current` is the same project. A repository that appeared or vanished is not compared."""
        if self.repository_id is None or current.repository_id is None:
            return self.directory_id == current.directory_id
        # `git switch` recreates a subdirectory at the same prefix; `git mv` gives it another prefix.
        return self.repository_id == current.repository_id and (
            self.prefix == current.prefix or self.directory_id == current.directory_id
        )

    def is_source_of(self, current: ProjectIdentity) -> bool:
        """Return whether `current` is a copy of this project, as from a backup or a move between file systems."""
        if not self.init_time_ns or self.prefix != current.prefix:
            return False
        # tar stores whole seconds.
        truncated_ns = self.init_time_ns - self.init_time_ns % _NANOSECONDS_PER_SECOND
        return current.init_time_ns in (self.init_time_ns, truncated_ns)

    def is_unrelated_to(self, current: ProjectIdentity) -> bool:
        """Return whether `current` is known to be another repository in another directory."""
        both_known = self.init_time_ns is not None and current.init_time_ns is not None
        return both_known and self.directory_id != current.directory_id and not self.is_source_of(current)
