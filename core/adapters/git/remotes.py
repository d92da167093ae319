"""Reads and writes the local repository's records of its remotes. Nothing here uses the network."""

from core.adapters.git.ancestry import find_common_ancestor, is_ancestor
from core.adapters.git.history import read_commits
from core.adapters.git.repository import GitRepository
from core.domain.remotes.config import BranchAddress, RemoteConfig
from protocol.commit import Commit
from protocol.paths import from_wire, to_wire

_CONFIG_KEYS = r"^(remote|branch|pull|push|submodule)\."
_MAX_REFLOG_ENTRIES = 1000


async def read_remote_config(repository: GitRepository) -> RemoteConfig:
    listing = await repository.git.run("config", "-z", "--get-regexp", _CONFIG_KEYS, ok_codes=(0, 1))
    values: dict[str, list[str]] = {}
    for entry in listing.split(b"\0")[:-1]:
        key, separator, value = to_wire(entry).partition("\n")
        values.setdefault(key, []).append(value if separator else "true")
    return RemoteConfig(values)


async def read_remote_url(repository: GitRepository, remote: str, *, for_push: bool = False) -> str:
    """Return the URL of `remote` after `insteadOf` rewrites. It may contain credentials."""
    options = ["--push"] if for_push else []
    output = await repository.git.run("remote", "get-url", *options, "--", from_wire(remote), ok_codes=(0, 2))
    return to_wire(output).strip()


async def read_tracking_refs(repository: GitRepository) -> dict[str, str]:
    """Return the commit of each remote-tracking branch by its full name. Symbolic refs are omitted."""
    listing = await repository.git.run(
        "for-each-ref", "--format=%(refname) %(objectname) %(symref)", "refs/remotes"
    )
    return {
        to_wire(row[0]): row[1].decode() for row in map(bytes.split, listing.splitlines()) if len(row) == 2
    }


async def read_default_branch(repository: GitRepository, remote: str) -> str | None:
    """Return the default branch of `remote`, if the clone recorded it."""
    prefix = from_wire(f"refs/remotes/{remote}/")
    ref = await repository.git.run("symbolic-ref", "--quiet", prefix + b"HEAD", ok_codes=(0, 1, 128))
    return to_wire(ref.strip().removeprefix(prefix)) or None


async def list_unpushed_commits(repository: GitRepository, head: str, remote: str) -> list[list[str]]:
    """Return each commit of `head` that no tracking branch of `remote` reaches, with its parents, oldest first."""
    listing = await repository.git.run_text(
        "rev-list", "--reverse", "--parents", *_select_unpushed(head, remote)
    )
    return [line.split() for line in listing.splitlines()]


async def count_unpushed_commits(repository: GitRepository, head: str, remote: str) -> int:
    return int(await repository.git.run("rev-list", "--count", *_select_unpushed(head, remote)))


def _select_unpushed(head: str, remote: str) -> list[str | bytes]:
    return [head, "--not", from_wire(f"--remotes={remote}/*"), "--"]


async def has_tracking_refs(repository: GitRepository, remote: str) -> bool:
    return bool(await repository.git.run("for-each-ref", "--count=1", from_wire(f"refs/remotes/{remote}/")))


async def read_missing_commits(repository: GitRepository, commit: str, head: str, limit: int) -> list[Commit]:
    """Return the newest `limit` commits of `commit` that `head` lacks."""
    return await read_commits(repository, [commit, f"^{head}"], limit)


async def was_on_branch(repository: GitRepository, commit: str, branch: str) -> bool:
    """Return whether the local `branch` contains `commit`, or did according to its reflog."""
    ref = from_wire(f"refs/heads/{branch}")
    past_tips = await repository.git.run("rev-list", "--walk-reflogs", f"-{_MAX_REFLOG_ENTRIES}", ref, "--")
    count = await repository.git.run_text(
        "rev-list", "--count", commit, "--not", ref, *set(past_tips.split()), "--", ok_codes=(0, 128)
    )
    return count == "0"


async def find_replaced_commit(
    repository: GitRepository, address: BranchAddress, commit: str, head: str
) -> str | None:
    """Return the newest commit of `head` that `address` once had, if it has since been rewritten to `commit`."""
    ref = from_wire(address.tracking_ref)
    fork_point = await repository.git.run_text("merge-base", "--fork-point", ref, head, ok_codes=(0, 1))
    is_rewritten = fork_point and await find_common_ancestor(repository, fork_point, [commit]) not in (
        fork_point,
        commit,
    )
    return fork_point if is_rewritten else None


async def has_merge_commits(repository: GitRepository, head: str, commit: str) -> bool:
    """Return whether rebasing `head` onto `commit` would replay a merge."""
    return not await is_ancestor(repository, commit, head) and bool(
        await repository.git.run("rev-list", "-1", "--merges", head, f"^{commit}", "--")
    )


async def record_pushed_commit(repository: GitRepository, address: BranchAddress, commit: str) -> None:
    """Set the tracking ref of `address`, which git omits for a branch that a single-branch clone does not fetch."""
    await repository.git.run("update-ref", "-m", "update by push", from_wire(address.tracking_ref), commit)


async def set_upstream(repository: GitRepository, branch: str, address: BranchAddress) -> None:
    for name, value in (("remote", address.remote), ("merge", f"refs/heads/{address.branch}")):
        await repository.git.run(
            "config", "--replace-all", from_wire(f"branch.{branch}.{name}"), from_wire(value)
        )
