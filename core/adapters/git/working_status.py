"""Compares a few paths of the work tree with the index. `git status` would also walk every tree of HEAD."""

from collections.abc import Collection

from core.adapters.git.repository import GitRepository
from core.adapters.git.runner import GitCommandError
from core.adapters.tasks import gather_pair
from core.domain.git.status import RawDiffParser, StatusRecord
from core.domain.paths import is_safe_path, is_within_any


async def read_working_status(excerpt: GitRepository, paths: Collection[bytes]) -> list[StatusRecord] | None:
    """Return the records of `paths` as if HEAD equalled the index of `excerpt`, which this refreshes.

    Return None for what only `git status` can describe: a submodule, a conflict, an unreadable path or a failure.
    """
    # `ls-files` drops the entries outside its pathspecs' common directory, such as a sparse checkout's .gitignore.
    # No path matches ".git", which makes the root that directory.
    pathspecs, stderr = [*excerpt.build_pathspecs(paths), b".git"], bytearray()

    async def read_fields(command: str, *arguments: str) -> list[bytes]:
        async with excerpt.git.stream_fields(command, "-z", *arguments, *pathspecs, stderr=stderr) as batches:
            return [field async for fields in batches for field in fields]

    async def compare_tracked_files() -> list[bytes]:
        await excerpt.git.run("update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh")
        return await read_fields("diff-files", "--raw", "--no-renames", "--ignore-submodules=all")

    try:
        differences, entries = await gather_pair(
            compare_tracked_files(),
            read_fields("ls-files", "-t", "--stage", "--others", "--exclude-standard"),
        )
    except GitCommandError:
        return None
    if stderr or any(
        entry[:1] == b"M" or (entry[:1] != b"?" and entry[2:8] == b"160000") for entry in entries
    ):
        return None
    records = [
        StatusRecord(raw.path, " ", raw.staged, None, raw.head, raw.head, raw.entry.mode if raw.entry else 0)
        for raw in filter(None, map(RawDiffParser(excerpt.prefix).feed, differences))
    ]
    records += (
        StatusRecord.from_untracked(entry[2 + len(excerpt.prefix) :])
        for entry in entries
        if entry[:1] == b"?"
    )
    return [record for record in records if is_safe_path(record.path) and is_within_any(record.path, paths)]
