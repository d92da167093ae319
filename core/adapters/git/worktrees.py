"""Git commands and metadata for linked worktrees."""

import contextlib
import glob
import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from core.adapters.git.layout import read_link_file
from core.adapters.git.repository import GitRepository
from core.adapters.git.runner import GitCommandError
from core.domain.states import Blob
from protocol.errors import WorkbenchError
from protocol.paths import from_wire, to_wire

MODULES_DIRECTORY = b"modules"
_CRYPT_DIRECTORY = b"git-crypt"
_INCLUDE_FILE = b".worktreeinclude"
_SPARSE_CHECKOUT_FILE = "info/sparse-checkout"
_PRIVATE_REF_PREFIXES = ("refs/worktree", "refs/bisect", "refs/rewritten")
_PER_WORKTREE_FILES = ("config.worktree", _SPARSE_CHECKOUT_FILE, "logs/HEAD")


def get_common_directory(repository: GitRepository) -> bytes:
    """Return the git directory that all worktrees share: see `commondir` in gitrepository-layout(5)."""
    link_path = os.path.join(repository.git_dir, b"commondir")
    return read_link_file(link_path) if os.path.exists(link_path) else os.path.realpath(repository.git_dir)


def find_modules_directory(project: GitRepository, path: bytes) -> bytes | None:
    """Return the directory of submodule repositories for the worktree at `path`, or None if it has none.

    It is inside the worktree's administrative directory, and git deletes them together.
    """
    for modules in glob.glob(
        glob.escape(get_common_directory(project)) + b"/worktrees/*/" + MODULES_DIRECTORY
    ):
        with contextlib.suppress(OSError):
            checkout = os.path.dirname(read_link_file(os.path.join(os.path.dirname(modules), b"gitdir")))
            if checkout == path and os.listdir(modules):
                return modules
    return None


def is_locked(worktree: GitRepository) -> bool:
    return os.path.exists(os.path.join(worktree.git_dir, b"locked"))


async def add_worktree(project: GitRepository, path: bytes, branch: str, start: str | None) -> None:
    """Add a worktree of `branch` at `path`. If `start` is given, create the branch at that commit."""
    await unregister_missing_worktree(project, path, branch)
    target: list[str | bytes] = ["--no-track", "-b", branch, path, start] if start else [path, branch]
    # Checkout uses one process by default; 0 means one for each core.
    workers = await project.git.run_text("config", "checkout.workers", ok_codes=(0, 1)) or "0"
    git = project.git.with_overrides(config={"checkout.workers": workers})
    if not _has_crypt_keys(project):
        await git.run("worktree", "add", "--quiet", *target)
        return
    await git.run("worktree", "add", "--quiet", "--no-checkout", *target)
    _link_crypt_keys(project, read_link_file(os.path.join(path, b".git")))
    try:
        await replace(git, cwd=path).run("reset", "--hard", "--quiet", "--no-recurse-submodules")
    except GitCommandError:
        await git.run("worktree", "remove", "--force", path)
        raise
    # This changes no file, and runs the post-checkout hook, which `--no-checkout` skipped.
    await replace(git, cwd=path).run("checkout", "--quiet", "--no-recurse-submodules")


def _has_crypt_keys(project: GitRepository) -> bool:
    return os.path.isdir(os.path.join(get_common_directory(project), _CRYPT_DIRECTORY, b"keys"))


def _link_crypt_keys(project: GitRepository, git_directory: bytes) -> None:
    """Share the project's git-crypt keys, which git-crypt looks for in each worktree's own `git_directory`.

    They are linked, so that `git-crypt lock` in the project leaves no copy.
    """
    if _has_crypt_keys(project):
        with contextlib.suppress(FileExistsError):
            os.symlink(b"../../" + _CRYPT_DIRECTORY, os.path.join(git_directory, _CRYPT_DIRECTORY))


async def recreate_worktree_directory(project: GitRepository, path: bytes, modules: bytes) -> None:
    """Recreate the directory of the registered worktree whose submodule repositories are in `modules`.

    Registering it again would delete the submodules' commits.
    """
    os.mkdir(path)
    with open(os.path.join(path, b".git"), "xb") as file:
        file.write(b"gitdir: %b\n" % os.path.dirname(modules))
    await replace(project.git, cwd=path).run("checkout-index", "--all", "--index")


async def finish_checkout(project: GitRepository, worktree: GitRepository) -> None:
    """Complete an interrupted `git worktree add`, without overwriting any file."""
    if is_locked(worktree):
        await project.git.run("worktree", "unlock", worktree.root)
    if worktree.get_index_revision() is None:
        _link_crypt_keys(project, worktree.git_dir)
        await worktree.git.run("read-tree", "HEAD")
        await worktree.git.run("checkout-index", "--all", "--quiet", "--index", ok_codes=(0, 1, 128))


def read_worktree_settings(worktree: GitRepository) -> dict[str, str]:
    """Return the content of the per-worktree config, sparse-checkout and reflog files, by relative path."""
    files = {name: Path(os.fsdecode(worktree.git_dir), name) for name in _PER_WORKTREE_FILES}
    return {name: to_wire(file.read_bytes()) for name, file in files.items() if file.is_file()}


async def restore_worktree_settings(worktree: GitRepository, settings: Mapping[str, str]) -> None:
    """Write the files that `read_worktree_settings` returned, and reapply any sparse checkout."""
    if settings == read_worktree_settings(worktree):
        return
    for name, content in settings.items():
        file = Path(os.fsdecode(worktree.git_dir), name)
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(from_wire(content))
    if _SPARSE_CHECKOUT_FILE in settings:
        sparse = await worktree.git.run_text("config", "--type=bool", "core.sparseCheckout", ok_codes=(0, 1))
        await worktree.git.run("sparse-checkout", "reapply" if sparse == "true" else "disable")


async def read_private_refs(worktree: GitRepository) -> dict[str, str]:
    """Return the object id of each per-worktree ref, which git deletes with the worktree."""
    listing = await worktree.git.run(
        "for-each-ref", "--format=%(refname) %(objectname)", *_PRIVATE_REF_PREFIXES
    )
    return {to_wire(name): oid.decode() for name, oid in map(bytes.split, listing.splitlines())}


async def list_reflog_commits(worktree: GitRepository) -> list[str]:
    """Return the commits in the reflog of the worktree's HEAD, which git deletes with the worktree."""
    return sorted(set((await worktree.git.run_text("rev-list", "--walk-reflogs", "HEAD", "--")).split()))


async def write_refs(worktree: GitRepository, refs: Mapping[str, str]) -> None:
    if commands := b"".join(
        b"update %b %b\n" % (from_wire(name), oid.encode()) for name, oid in refs.items()
    ):
        await worktree.git.run("update-ref", "--stdin", stdin=commands)


class WorktreeRegistration(NamedTuple):
    """An entry of `git worktree list`."""

    head: str
    branch: str | None


async def list_registered_worktrees(project: GitRepository) -> dict[bytes, WorktreeRegistration]:
    """Return each registered worktree by path, whether or not its directory exists."""
    listing = await project.git.run("worktree", "list", "--porcelain")
    matches = re.findall(
        rb"(?ms)^worktree (.*?)\n(?:bare|HEAD (\w+)(?:\nbranch refs/heads/([^\n]*))?)$", listing
    )
    return {
        path: WorktreeRegistration(head.decode(), to_wire(branch) or None) for path, head, branch in matches
    }


async def unregister_missing_worktree(project: GitRepository, path: bytes, branch: str) -> None:
    """Unregister the worktree at `path` if its directory is missing. `prune` would affect all worktrees."""
    if os.path.lexists(path) or not (record := (await list_registered_worktrees(project)).get(path)):
        return
    # Some commits may be reachable only from a detached HEAD, so create a branch for them.
    is_detached = not record.branch and record.head.strip("0")
    if is_detached and await project.git.run("rev-list", "-1", record.head, "--not", "--glob=refs/*"):
        await project.git.run("branch", f"{branch}-detached-{record.head[:7]}", record.head)
    await project.git.run("worktree", "remove", "--force", "--force", path)


async def list_untracked_roots(repository: GitRepository) -> list[bytes]:
    """Return the untracked paths, ignored or not, with a wholly untracked directory as one path.

    Git 2.31 omits some paths when it lists only the ignored ones.
    """
    paths = await _list_files(repository, "--others", "--directory")
    return [path.rstrip(b"/") for path in paths]


async def list_ignored_roots(repository: GitRepository) -> list[bytes]:
    """Return the ignored paths, with a wholly ignored directory as one path."""
    paths = await _list_files(repository, "--others", "--ignored", "--exclude-standard", "--directory")
    return [path.rstrip(b"/") for path in paths]


async def list_changed_paths(repository: GitRepository, old: str | None, new: str | None) -> set[bytes]:
    """Return the paths that differ between two commits. None stands for the empty tree."""
    trees = (commit or repository.empty_tree for commit in (old, new))
    async with repository.git.stream_fields("diff-tree", "-z", "-r", "--name-only", *trees, "--") as batches:
        return {path async for paths in batches for path in paths}


async def list_assumed_unchanged_files(repository: GitRepository) -> list[bytes]:
    """Return the files flagged assume-unchanged or skip-worktree, whose edits `git status` does not show."""
    tagged_paths = await _list_files(repository, "-v", predicate=lambda field: not field.startswith(b"H "))
    return [field[2:] for field in tagged_paths]


async def list_filtered_files(repository: GitRepository) -> dict[bytes, Blob]:
    """Return the files whose clean filter may be lossy, as nbstripout is. git-lfs is lossless."""
    return await _list_index_blobs(repository, ":(exclude,attr:!filter)")


async def find_tracked_blobs(repository: GitRepository, paths: Collection[bytes]) -> dict[bytes, Blob]:
    """Return the index blob of each of `paths` that is tracked, excluding git-lfs files."""
    return (
        await _list_index_blobs(repository, predicate=lambda field: field.partition(b"\t")[2] in paths)
        if paths
        else {}
    )


async def _list_index_blobs(
    repository: GitRepository, *pathspecs: str, predicate: Callable[[bytes], bool] = bool
) -> dict[bytes, Blob]:
    fields = await _list_files(
        repository, "--stage", "--", *pathspecs, ":(exclude,attr:filter=lfs)", predicate=predicate
    )
    rows = (field.partition(b"\t") for field in fields)
    return {
        path: Blob(int(metadata.split()[0], 8), metadata.split()[1].decode()) for metadata, _, path in rows
    }


def require_readable_includes(repository: GitRepository) -> None:
    """Raise INVALID_REQUEST if git would silently fail to parse `.worktreeinclude`."""
    file = Path(os.fsdecode(repository.root), os.fsdecode(_INCLUDE_FILE))
    if file.is_file() and re.search(rb"\0|\r[^\n]", file.read_bytes()):
        raise WorkbenchError(
            "INVALID_REQUEST",
            ".worktreeinclude is in UTF-16, or its lines end in CR alone, and git reads neither. "
            "Save it as UTF-8, with LF or CRLF.",
        )


async def list_included_files(repository: GitRepository) -> list[bytes]:
    """Return the untracked files that match `.worktreeinclude`, which has gitignore syntax."""
    if not os.path.isfile(os.path.join(repository.root, _INCLUDE_FILE)):
        return []
    return await _list_files(repository, "--others", "--ignored", b"--exclude-from=" + _INCLUDE_FILE)


def _build_unique_range(branch: str) -> list[str]:
    """Return `rev-list` arguments for commits reachable only from `branch`. `--all` would include worktree HEADs."""
    return [f"refs/heads/{branch}", "--not", f"--exclude=refs/heads/{branch}", "--glob=refs/*"]


async def list_unique_commit_ids(project: GitRepository, branch: str) -> list[str]:
    """Return the commits reachable only from `branch`."""
    return (await project.git.run_text("rev-list", *_build_unique_range(branch), "--")).split()


async def list_unique_commits(
    project: GitRepository, branch: str, excluded: Collection[str], limit: int
) -> tuple[list[str], int]:
    """Return up to `limit` commits that `branch` reaches and no other ref or `excluded` commit does, as "id
    subject", and their total count."""
    revisions = [*_build_unique_range(branch), *excluded, "--"]
    commit_count = int(await project.git.run_text("rev-list", "--count", *revisions))
    lines = await project.git.run("rev-list", "--oneline", f"--max-count={limit}", *revisions)
    return [to_wire(line[:200]) for line in lines.splitlines()], commit_count


async def merge_trees(project: GitRepository, ours: str, theirs: str) -> tuple[str | None, list[bytes]]:
    """Return the merged tree, or None and the conflicting paths. The work tree and index are not modified.

    Only the exit status indicates a conflict: a directory rename conflict lists no path.
    """
    options = ("-z", "--write-tree", "--name-only", "--no-messages")
    fields: list[bytes] = []
    try:
        async with project.git.stream_fields("merge-tree", *options, ours, theirs) as batches:
            async for batch in batches:
                fields += batch
    except GitCommandError as error:
        if error.exit_code != 1 or not fields:
            raise
        return None, list(filter(None, fields[1:]))
    return fields[0].decode(), []


async def _list_files(
    repository: GitRepository, *options: str | bytes, predicate: Callable[[bytes], bool] = bool
) -> list[bytes]:
    async with repository.git.stream_fields("ls-files", "-z", *options) as batches:
        return [field async for fields in batches for field in fields if predicate(field)]
