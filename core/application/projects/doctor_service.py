"""Handler of `server/doctor`."""

import asyncio
import os
import platform
from pathlib import Path

from core.adapters.git.repository import read_git_version
from core.adapters.git.runner import MIN_GIT_VERSION, find_git_executable
from core.adapters.os_errors import CORRUPTION_REMEDY
from core.adapters.store.database import schedule_integrity_check
from core.adapters.store.health import get_free_bytes, is_accessible_to_others, list_corrupt_files
from core.adapters.store.undo_store import UndoStore
from core.application.runtime.context import RequestContext
from core.application.runtime.method import method
from protocol.base import NoParams
from protocol.doctor import Check, DoctorResult
from protocol.errors import WorkbenchError
from protocol.limits import MAX_BACKUP_FILE_BYTES, MAX_UNDO_STORE_BYTES, MIB, UNDO_RETENTION_DAYS
from protocol.paths import to_wire
from protocol.version import PRODUCT_VERSION


@method("server/doctor")
async def run_checks(context: RequestContext, params: NoParams, undo_store: UndoStore) -> DoctorResult:
    """Check git, the database, the free disk space and the undo store."""
    entry_count, total_bytes = await asyncio.to_thread(undo_store.get_usage)
    undo_detail = (
        f"{entry_count:,} entries in {total_bytes / MIB:,.1f} MiB; kept for {UNDO_RETENTION_DAYS} days, "
        f"up to {MAX_UNDO_STORE_BYTES // MIB:,} MiB"
    )
    return DoctorResult(
        checks=[
            Check(
                name="workbench", ok=True, detail=f"{PRODUCT_VERSION} on Python {platform.python_version()}"
            ),
            await _check_git(),
            await asyncio.to_thread(_check_database, context.database.path),
            _check_disk_space(context.database.path),
            Check(name="undo", ok=True, detail=undo_detail),
        ]
    )


async def _check_git() -> Check:
    try:
        version = await read_git_version()
    except WorkbenchError as error:
        return Check(name="git", ok=False, detail=error.message)
    detail = f"{'.'.join(map(str, version))} at {find_git_executable()}"
    if version < MIN_GIT_VERSION:
        return Check(
            name="git", ok=False, detail="{}. Upgrade to {}.{} or newer.".format(detail, *MIN_GIT_VERSION)
        )
    return Check(name="git", ok=True, detail=detail)


def _check_database(path: Path) -> Check:
    problems = [
        f"{to_wire(os.fsencode(file.name))} is damaged. {CORRUPTION_REMEDY}"
        for file in list_corrupt_files(path)
    ]
    if problems:
        schedule_integrity_check(path)
    if is_accessible_to_others(path):
        problems.append("other users can read it: run `chmod 600` on it")
    return Check(name="database", ok=not problems, detail="; ".join([to_wire(os.fsencode(path)), *problems]))


def _check_disk_space(path: Path) -> Check:
    free_bytes = get_free_bytes(path)
    is_sufficient = free_bytes > MAX_BACKUP_FILE_BYTES
    advice = "" if is_sufficient else ". Free disk space: a change is refused if its backup cannot be written"
    return Check(name="disk", ok=is_sufficient, detail=f"{free_bytes // MIB:,} MiB free{advice}")
