"""Validates and lists branch names, and finds a branch's earlier names."""

import re

from core.adapters.git.repository import GitRepository
from protocol.paths import from_wire, to_wire

_RENAME_ENTRY = re.compile(rb"(?mi)^Branch: renamed refs/heads/(\S+) to ")


async def is_valid_branch_name(repository: GitRepository, name: str) -> bool:
    """Return whether git accepts `name` literally. It would expand a name such as `@{-1}`."""
    if "\0" in name or name == "@":
        return False
    output = await repository.git.run("check-ref-format", "--branch", from_wire(name), ok_codes=(0, 128))
    return output == from_wire(name) + b"\n"


async def list_used_ref_names(repository: GitRepository) -> list[str]:
    """Return the names of all branches, tags and remotes, and of remote branches without their remote."""
    listing = await repository.git.run(
        "for-each-ref", "--format=%(refname:lstrip=2)%0a%(refname:lstrip=3)", "refs/remotes"
    ) + await repository.git.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads", "refs/tags")
    return [to_wire(name) for name in listing.splitlines()]


async def list_former_names(repository: GitRepository, branch: str) -> list[str]:
    """Return the names that `branch` had before `git branch --move`, according to its reflog."""
    reflog = await repository.git.run(
        "log",
        "--walk-reflogs",
        "--no-show-signature",
        "--format=%gs",
        from_wire(f"refs/heads/{branch}"),
        "--",
        ok_codes=(0, 128),
    )
    return [to_wire(name) for name in _RENAME_ENTRY.findall(reflog)]


async def read_symbolic_name(repository: GitRepository, ref: str) -> str | None:
    """Return the short name of the branch, remote branch or tag that `ref` names, or None for another revision."""
    name = await repository.git.run(
        "rev-parse", "--verify", "--quiet", "--abbrev-ref", from_wire(ref), ok_codes=(0, 1)
    )
    return None if name.strip() in (b"", b"HEAD") else to_wire(name.strip())
