"""Reads `git status` in path order and in bounded memory."""

import contextlib
import os
import re
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from core.adapters.git.index import read_gitlinks
from core.adapters.git.repository import GitRepository, open_repository
from core.adapters.git.runner import GitCommandError
from core.adapters.tasks import gather_pair
from core.domain.git.changes import ChangeListing, list_scope_changes
from core.domain.git.status import (
    BoundedRecordCollector,
    Branch,
    MixedRecordError,
    StatusParser,
    StatusRecord,
    parse_unreadable_paths,
)
from core.domain.paths import is_within_any
from core.domain.states import GITLINK_MODE
from protocol.errors import WorkbenchError
from protocol.git import Scope

_FILTER_FAILURE_PATTERN = re.compile(r": clean filter '(.+)' failed$")


class StatusPage(NamedTuple):
    """A page of status records. If `next_path` is set, the next page starts at that path."""

    branch: Branch
    records: list[StatusRecord]
    next_path: bytes | None
    unreadable: list[bytes]

    def list_changes(self, scope: Scope) -> ChangeListing:
        """Return the changes that these records show in `scope`."""
        return ChangeListing(list_scope_changes(scope, self.records), self.next_path, self.unreadable)


async def read_status(
    repository: GitRepository,
    paths: Collection[bytes] = (),
    start: bytes = b"",
    *,
    renames: bool = True,
    untracked: bool = True,
) -> StatusPage:
    """Return the status records from path `start` on, limited to `paths` if any are given.

    Each record is the same as in a status of the whole workspace.
    """
    options = [
        "--find-renames" if renames else "--no-renames",
        f"--untracked-files={'all' if untracked else 'no'}",
    ]
    try:
        status = await _read_page(repository, paths, BoundedRecordCollector(paths, start), options)
        # Git detects a rename only if the pathspecs match both its source and its target.
        is_filtered = repository.build_pathspecs(paths) != repository.build_pathspecs()
        if renames and is_filtered and await _has_rename_candidate(repository, status):
            return await _read_page(repository, (), BoundedRecordCollector(paths, start), options)
    except MixedRecordError:
        return await read_status(repository, paths, start, renames=False, untracked=untracked)
    except GitCommandError as error:
        # A file that a required filter rejects is compared unfiltered, so that it does not hide all others.
        failure = _FILTER_FAILURE_PATTERN.search(error.stderr)
        if not failure or (key := f"filter.{failure[1]}.required") in repository.git.config:
            raise
        lenient_repository = replace(repository, git=repository.git.with_overrides(config={key: "false"}))
        return await read_status(lenient_repository, paths, start, renames=renames, untracked=untracked)
    return status


async def list_dirty_records(
    repository: GitRepository, first_page: StatusPage | None = None, *, untracked: bool = True
) -> list[StatusRecord]:
    """Return every record of `git status`, without rename detection. `first_page` saves reading that page."""
    page = first_page or await read_status(repository, renames=False, untracked=untracked)
    records = list(page.records)
    while page.next_path is not None:
        page = await read_status(repository, start=page.next_path, renames=False, untracked=untracked)
        records += page.records
    return records


async def _has_rename_candidate(repository: GitRepository, status: StatusPage) -> bool:
    """Return whether a record in `status` may be one side of a rename whose other side was filtered out.

    A rename's target is in the index, at least as intent-to-add, so no work tree traversal is needed.
    """
    status_codes = {record.staged + record.working for record in status.records if not record.conflicted}
    if any(code[1] == "A" for code in status_codes):
        return True
    diff_filter = "".join(
        counterpart for letter, counterpart in ("AD", "DA") if any(letter in code for code in status_codes)
    )
    if not diff_filter:
        return False
    async with repository.git.stream(
        "diff-index",
        *(
            "--cached",
            "--name-only",
            "--no-renames",
            "--ita-visible-in-index",
            f"--diff-filter={diff_filter}",
        ),
        status.branch.commit or repository.empty_tree,
        *repository.build_pathspecs(),
    ) as chunks:
        return await anext(chunks, None) is not None


async def _read_page(
    repository: GitRepository,
    pathspecs: Collection[bytes],
    collector: BoundedRecordCollector,
    options: list[str],
) -> StatusPage:
    if repository.trusted:
        branch, unreadable = await _run_status(repository, pathspecs, collector, options)
        return StatusPage(branch, *collector.finish(), unreadable)
    (branch, unreadable), dirty_submodules = await gather_pair(
        _run_status(repository, pathspecs, collector, options),
        _find_dirty_submodules(repository, collector.requested_paths),
    )
    for index, record in enumerate(collector.records if dirty_submodules else ()):
        if dirty_submodules.pop(record.path, None):
            collector.records[index] = record._replace(working="M", dirty_inside=True)
    collector.add_records(dirty_submodules.values())
    return StatusPage(branch, *collector.finish(), unreadable)


async def _run_status(
    repository: GitRepository,
    pathspecs: Collection[bytes],
    collector: BoundedRecordCollector,
    options: list[str],
) -> tuple[Branch, list[bytes]]:
    """Feed `git status` into `collector`. Return the branch and the unreadable paths."""
    parser, stderr = StatusParser(repository.prefix), bytearray()
    async with repository.git.stream_fields(
        "status",
        *("--porcelain=v2", "--branch", "-z", *options),
        # To inspect a submodule, git starts a subprocess that uses the submodule's configuration.
        "--ignore-submodules=none" if repository.trusted else "--ignore-submodules=dirty",
        *repository.build_pathspecs(pathspecs),
        stderr=stderr,
    ) as batches:
        async for fields in batches:
            collector.add_records(filter(None, map(parser.feed, fields)))
    return parser.branch, parse_unreadable_paths(bytes(stderr), repository.prefix)


async def _find_dirty_submodules(
    repository: GitRepository, requested_paths: frozenset[bytes]
) -> dict[bytes, StatusRecord]:
    """Return a record for each dirty submodule in `requested_paths`, opening it as an untrusted repository."""
    dirty_submodules = {}
    for path, commit in (await read_gitlinks(repository)).items():
        directory = os.path.join(repository.workspace, path)
        if is_within_any(path, requested_paths) and os.path.lexists(os.path.join(directory, b".git")):
            with contextlib.suppress(WorkbenchError):
                if (await read_status(await open_repository(directory, trusted=False))).records:
                    record = StatusRecord(path, " ", "M", None, commit, commit, GITLINK_MODE)
                    dirty_submodules[path] = record._replace(nested="submodule", dirty_inside=True)
    return dirty_submodules
