"""Lists, updates and deletes refs."""

from collections.abc import Iterable, Sequence

from core.adapters.git.repository import GitRepository
from core.domain.states import Blob
from core.domain.undo_context import RefUpdate
from protocol.errors import WorkbenchError
from protocol.paths import from_wire, to_wire


async def read_branches_and_tags(repository: GitRepository) -> dict[str, str]:
    """Return the object of each branch and tag by its full name. Symbolic refs are omitted."""
    listing = await repository.git.run(
        "for-each-ref", "--format=%(refname) %(objectname) %(symref)", "refs/heads", "refs/tags"
    )
    rows = map(bytes.split, listing.splitlines())
    return {to_wire(row[0]): row[1].decode() for row in rows if len(row) == 2}


async def list_stashes(repository: GitRepository) -> list[str]:
    """Return the commit of each stash, the newest first."""
    options = ("--walk-reflogs", "--ignore-missing", "refs/stash", "--")
    return (await repository.git.run_text("rev-list", *options)).split()


async def list_other_worktree_refs(repository: GitRepository) -> set[str]:
    """Return the full names of the branches that are checked out in other worktrees."""
    template = "--format=%(if)%(HEAD)%(then)%(else)%(if)%(worktreepath)%(then)%(refname)%(end)%(end)"
    return set(map(to_wire, (await repository.git.run("for-each-ref", template, "refs/heads")).split()))


async def require_not_checked_out_elsewhere(repository: GitRepository, names: Iterable[str]) -> None:
    """Raise CONFLICT if another worktree has one of the branches `names`, given by full name, checked out."""
    if occupied := (await list_other_worktree_refs(repository)).intersection(names):
        raise WorkbenchError(
            "CONFLICT", f"{min(occupied)} is checked out in another worktree. Switch branches there first."
        )


async def count_divergent_commits(repository: GitRepository, left: str, right: str) -> tuple[int, int]:
    """Return how many commits only `left` reaches, and how many only `right` does."""
    counts = (await repository.git.run("rev-list", "--left-right", "--count", f"{left}...{right}")).split()
    return int(counts[0]), int(counts[1])


async def is_reachable_from_refs(repository: GitRepository, commit: str) -> bool:
    """Return whether `commit` exists, and a ref or HEAD reaches it."""
    count = await repository.git.run_text("rev-list", "--count", commit, "--not", "--all", ok_codes=(0, 128))
    return count == "0"


async def update_head(
    repository: GitRepository, old: str | None, new: str | None, reflog_message: str
) -> None:
    """Compare-and-swap HEAD's target from commit `old` to commit `new`. None stands for an unborn branch."""
    arguments = ["HEAD", new] if new else ["-d", "HEAD"]
    await repository.git.run("update-ref", "-m", reflog_message, *arguments, old or "")


async def update_refs(repository: GitRepository, updates: Sequence[RefUpdate], reflog_message: str) -> None:
    """Compare-and-swap the refs of `updates`, all or none."""
    absent = "0" * len(repository.empty_tree)
    commands = "".join(
        f"update {ref}\0{after or absent}\0{before or absent}\0" for ref, before, after in updates
    )
    await repository.git.run("update-ref", "-m", reflog_message, "-z", "--stdin", stdin=from_wire(commands))


async def update_stash(repository: GitRepository, update: RefUpdate) -> None:
    """Push the stash commit `update.after` with its own subject, or drop the stash `update.before`."""
    if update.after:
        subject = await repository.git.run("rev-list", "-1", "--format=%s", update.after)
        await repository.git.run("stash", "store", "-m", subject.partition(b"\n")[2].strip(), update.after)
    elif update.before in (stashes := await list_stashes(repository)):
        await repository.git.run("stash", "drop", "--quiet", f"stash@{{{stashes.index(update.before)}}}")


async def compare_trees(
    repository: GitRepository, old: str | None, new: str | None
) -> dict[bytes, tuple[Blob | None, Blob | None]]:
    """Return both entries of each path that differs between two commits, by its path from the work tree's root."""
    options = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
    output = await repository.git.run(
        "diff-tree", *options, old or repository.empty_tree, new or repository.empty_tree
    )
    fields, changes = output.split(b"\0"), {}
    for record, path in zip(fields[0::2], fields[1::2], strict=False):
        old_mode, new_mode, old_oid, new_oid, _ = record[1:].decode().split()
        changes[path] = _parse_blob(old_mode, old_oid), _parse_blob(new_mode, new_oid)
    return changes


def _parse_blob(mode: str, oid: str) -> Blob | None:
    return Blob(int(mode, 8), oid) if int(mode, 8) else None


async def delete_branch(repository: GitRepository, branch: str) -> None:
    """Delete `branch`, even if it is not merged."""
    await repository.git.run("branch", "--quiet", "-D", branch)
