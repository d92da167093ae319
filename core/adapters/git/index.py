"""Reads and writes individual entries of the user's index."""

import os
import re
import tempfile
from collections.abc import Collection, Mapping

from core.adapters.git.repository import MAX_PATHSPECS, GitRepository
from core.domain.paths import iter_parents
from core.domain.states import SYMLINK_MODE, Blob, IndexEntry, IndexState

_GITLINK_PATTERN = re.compile(rb"\x00160000 (\w+) 0\t([^\0]*)")
_gitlink_cache: dict[bytes, tuple[str | None, dict[bytes, Blob]]] = {}


async def read_entries(repository: GitRepository, paths: Collection[bytes]) -> dict[bytes, IndexState]:
    """Return the index entries of each of `paths`: none if untracked, one for each stage if conflicted."""
    states: dict[bytes, IndexState] = dict.fromkeys(paths, ())
    if not paths:
        return states
    async with repository.git.stream_fields(
        "ls-files", "-z", "--stage", "-v", *repository.build_pathspecs(paths)
    ) as batches:
        async for fields in batches:
            for field in fields:
                metadata, _, path = field.partition(b"\t")
                if (path := path[len(repository.prefix) :]) in states:
                    tag, mode, oid, stage = metadata.decode().split()
                    states[path] += (
                        IndexEntry(int(mode, 8), oid, int(stage), False, tag.islower(), tag in "Ss"),
                    )
    empty_paths = [
        path for path, state in states.items() if [entry.oid for entry in state] == [repository.empty_blob]
    ]
    if empty_paths:
        # `ls-files` shows an intent-to-add entry as an empty file; this diff omits it.
        output = await repository.git.run(
            "diff-index",
            *("-z", "--cached", "--name-only", "--ita-invisible-in-index", repository.empty_tree),
            *repository.build_pathspecs(empty_paths),
        )
        staged_paths = set(output.split(b"\0"))
        for path in empty_paths:
            states[path] = (
                states[path][0]._replace(intent_to_add=repository.prefix + path not in staged_paths),
            )
    return states


async def find_directory_file_conflicts(repository: GitRepository, paths: Collection[bytes]) -> set[bytes]:
    """Return the index entries that are ancestors or descendants of `paths`.

    Git silently removes such entries when `paths` are added (a directory/file conflict).
    """
    ancestors = {parent for path in paths for parent in iter_parents(path)}
    conflicting_paths = set()
    async with repository.git.stream_fields(
        "ls-files", "-z", *repository.build_pathspecs({*paths, *ancestors})
    ) as batches:
        async for fields in batches:
            for path in (field[len(repository.prefix) :] for field in fields):
                if path in ancestors or any(parent in paths for parent in iter_parents(path)):
                    conflicting_paths.add(path)
    return conflicting_paths


async def write_entries(repository: GitRepository, states: Mapping[bytes, IndexState]) -> None:
    """Replace the index entries of each path in `states`, including their flags."""
    git, prefix, null_oid = repository.git, repository.prefix, "0" * len(repository.empty_blob)
    entries = [(prefix + path, entry) for path, state in states.items() for entry in state]
    lines = [f"0 {null_oid}\t".encode() + prefix + path for path in states]
    lines += (
        f"{entry.mode:o} {entry.oid} {entry.stage}\t".encode() + path
        for path, entry in entries
        if not entry.intent_to_add
    )
    await git.run("update-index", "-z", "--index-info", stdin=b"\0".join(lines) + b"\0")
    if intent_to_add_modes := {path: entry.mode for path, entry in entries if entry.intent_to_add}:
        await _write_intent_to_add_entries(repository, intent_to_add_modes)
    for flag, flagged_paths in (
        ("--assume-unchanged", [path for path, entry in entries if entry.assume_unchanged]),
        ("--skip-worktree", [path for path, entry in entries if entry.skip_worktree]),
    ):
        if flagged_paths:
            await git.run("update-index", "-z", flag, "--stdin", stdin=b"\0".join(flagged_paths) + b"\0")


async def refresh_entries(repository: GitRepository, paths: Collection[bytes]) -> None:
    """Update the cached stat data of `paths`, so that `git status` need not read the files again."""
    if len(paths) > MAX_PATHSPECS:
        await repository.git.run("update-index", "-q", "--unmerged", "--refresh", ok_codes=(0, 1))
    elif paths:
        await repository.git.run("add", "--refresh", *repository.build_pathspecs(paths))


async def read_gitlinks(repository: GitRepository) -> dict[bytes, Blob]:
    """Return the gitlink of each submodule in the workspace. The result is cached until the index changes."""
    index_revision = repository.get_index_revision()
    if (
        repository.workspace not in _gitlink_cache
        or _gitlink_cache[repository.workspace][0] != index_revision
    ):
        links = {}
        async with repository.git.stream_fields(
            "ls-files", "-z", "--stage", *repository.build_pathspecs()
        ) as batches:
            async for fields in batches:
                for oid, path in _GITLINK_PATTERN.findall(b"\0" + b"\0".join(fields)):
                    links[path[len(repository.prefix) :]] = Blob(0o160000, oid.decode())
        links.pop(b"", None)
        _gitlink_cache[repository.workspace] = index_revision, links
    return _gitlink_cache[repository.workspace][1]


async def _write_intent_to_add_entries(repository: GitRepository, modes: Mapping[bytes, int]) -> None:
    """Create intent-to-add entries with `modes`.

    Only `git add` sets this flag, and it requires files that may not exist yet, so it runs on placeholders in a
    temporary work tree.
    """
    with tempfile.TemporaryDirectory() as tree:
        for path, mode in modes.items():
            placeholder_path = os.path.join(os.fsencode(tree), path)
            os.makedirs(os.path.dirname(placeholder_path), exist_ok=True)
            if mode == SYMLINK_MODE:
                os.symlink(b".", placeholder_path)
            else:
                os.close(os.open(placeholder_path, os.O_CREAT, mode & 0o777))
        await repository.git.with_overrides({"GIT_WORK_TREE": tree}, {"core.fsmonitor": ""}).run(
            "add",
            *("--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"),
            stdin=b"\0".join(b":(literal)" + path for path in modes),
        )


async def read_index_chunks(repository: GitRepository) -> list[bytes]:
    """Return the index entries in NUL-separated chunks, which take a tenth of the memory of a list."""
    async with repository.git.stream_fields(
        "ls-files", "-z", "--stage", *repository.build_pathspecs()
    ) as batches:
        return [b"\0".join(lines) async for lines in batches if lines]
