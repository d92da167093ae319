"""Sets uncommitted changes aside and brings them back, around a command that moves HEAD."""

import contextlib
from collections.abc import Collection

from core.adapters.git.repository import GitRepository
from core.adapters.git.runner import GitCommandError


async def stash_changes(repository: GitRepository) -> str | None:
    """Reset the tracked files and the index to HEAD. Return the stash commit of their changes, if any.

    It is in the stash list, where the user finds it after a crash, until the caller drops it.
    """
    # A stash commit is never published, so it does not need the user's identity.
    identity = {"user.name": "Workbench", "user.email": "workbench@localhost"}
    git = repository.git.with_overrides(config=identity)
    if stash := await git.run_text("stash", "create"):
        await git.run("stash", "store", "-m", "Uncommitted changes before `workbench switch`", stash)
        await repository.git.run("reset", "--hard", "--quiet")
    return stash or None


async def find_stored_autostash(repository: GitRepository, base: str | None) -> str | None:
    """Return the newest entry of the stash list, if git stored it after failing to apply an autostash of `base`."""
    fields = (
        await repository.git.run_text("stash", "list", "-1", "--no-show-signature", "--format=%H %P %gs")
    ).split()
    return fields[0] if fields[1:2] == [base] and fields[-1] == "autostash" else None


async def write_index_tree(repository: GitRepository) -> str:
    """Store the index as a tree, and return its id."""
    return await repository.git.run_text("write-tree")


async def stage_files(repository: GitRepository, paths: Collection[bytes]) -> None:
    """Set the index entries of `paths` to their files."""
    if paths:
        await repository.git.run(
            "update-index", "-z", "--add", "--remove", "--stdin", stdin=b"\0".join(paths) + b"\0"
        )


async def stage_tree_changes(repository: GitRepository, old: str, new: str, paths: Collection[bytes]) -> None:
    """Apply to the index the changes to `paths` between two trees, unless they conflict with it."""
    if paths:
        options = ("--patch", "--binary", "--full-index", "--no-renames")
        patch = await repository.git.run(
            "diff-tree", *options, old, new, "--", *(b":(literal)" + path for path in paths)
        )
        with contextlib.suppress(GitCommandError):
            await repository.git.run("apply", "--cached", "--whitespace=nowarn", stdin=patch)
