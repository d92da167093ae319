"""Queries that plan a switch, merge or rebase."""

import contextlib
import tempfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from core.adapters.git.remotes import read_tracking_refs
from core.adapters.git.repository import GitRepository
from protocol.paths import to_wire


@contextlib.contextmanager
def graft_parents(repository: GitRepository, commit: str, parents: Sequence[str]) -> Iterator[GitRepository]:
    """Yield `repository` as if `commit` had `parents`. No ref or object is written."""
    with tempfile.NamedTemporaryFile("w", prefix="workbench-") as file:
        print(commit, *parents, file=file, flush=True)
        git = repository.git.with_overrides(
            {"GIT_GRAFT_FILE": file.name}, {"advice.graftFileDeprecated": "false"}
        )
        yield replace(repository, git=git)


async def list_touched_paths(repository: GitRepository, tip: str, excluded: str) -> set[bytes]:
    """Return the paths that any commit in `excluded..tip` changes."""
    options = ("-z", "--format=", "--name-only", "--no-renames", "--no-show-signature", "--no-relative")
    async with repository.git.stream_fields("log", *options, tip, f"^{excluded}", "--") as batches:
        return {path async for paths in batches for path in paths if path}


async def find_remote_branches(repository: GitRepository, name: str) -> dict[str, tuple[str, str]]:
    """Return the short name and commit of each remote branch that `name` or `remote/name` means, by full name."""
    remotes = to_wire(await repository.git.run("remote")).split()
    commits = await read_tracking_refs(repository)
    for remote in remotes:
        if name.startswith(f"{remote}/") and (ref := f"refs/remotes/{name}") in commits:
            return {ref: (name.removeprefix(f"{remote}/"), commits[ref])}
    preferred = await repository.git.run_text("config", "checkout.defaultRemote", ok_codes=(0, 1))
    if f"refs/remotes/{preferred}/{name}" in commits:
        remotes = [preferred]
    return {
        ref: (name, commits[ref]) for remote in remotes if (ref := f"refs/remotes/{remote}/{name}") in commits
    }


async def list_staged_marker_paths(repository: GitRepository, commits: Collection[str]) -> set[bytes]:
    """Return the staged paths that have a different number of conflict markers than each of `commits` has."""
    options = ("-z", "--cached", "--name-only", "--diff-filter=d", "--pickaxe-regex", "-S^(<{7}|>{7}) ")
    listings = [await repository.git.run("diff-index", *options, commit, "--") for commit in commits]
    return set.intersection(*(set(listing.split(b"\0")[:-1]) for listing in listings))
