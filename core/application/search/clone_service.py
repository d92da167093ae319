import asyncio
import hashlib
import os
import re
import shutil
import tempfile

from core.adapters.files.path_resolution import resolve_existing_directory, resolve_user_path
from core.adapters.git.repository import open_repository
from core.adapters.git.runner import GitCommandError, GitRunner
from core.adapters.locks import FileLocks
from core.application.projects.settings_service import load_effective_settings
from core.application.projects.thread_service import open_directory
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.domain.settings import validate_setting
from protocol.errors import WorkbenchError
from protocol.paths import to_wire
from protocol.project import ProjectCloneParams
from protocol.thread import WorkspaceOpenResult

_ONLY_HTTP = {"GIT_ALLOW_PROTOCOL": "https:http"}


@method("project/clone", Order.LONG)
async def clone_project(
    context: RequestContext, params: ProjectCloneParams, locks: FileLocks
) -> WorkspaceOpenResult:
    """Clone a repository over HTTP(S), such as a search result, as an untrusted project. Cloning the same
    commit again returns the first clone."""
    directory = resolve_user_path(params.path) if params.path else _get_default_directory(context, params)
    async with locks.lock_exclusive(b"clone:" + directory):
        if not os.path.lexists(directory):
            await _clone_into(directory, params)
            context.projects.register_project(directory, trust="untrusted")
        elif params.path:
            raise WorkbenchError(
                "CONFLICT",
                f"{to_wire(directory)} exists already. Pass a new directory as `path`.",
                reason="directory_exists",
                details={"path": to_wire(directory)},
            )
    return open_directory(context, resolve_existing_directory(to_wire(directory)))


def _get_default_directory(context: RequestContext, params: ProjectCloneParams) -> bytes:
    last = params.url.rstrip("/").rpartition("/")[2].removesuffix(".git")
    name = re.sub(r"[^\w.-]", "-", last)[:100].strip(".")
    source = hashlib.sha256(f"{params.url} {params.commit}".encode()).hexdigest()[:12]
    return os.fsencode(context.database.data_directory.resolve() / "clones" / source / (name or "repository"))


async def _clone_into(directory: bytes, params: ProjectCloneParams) -> None:
    """Clone `params.url` into `directory` atomically, by renaming a temporary sibling."""
    config = {}
    if proxy := load_effective_settings().get("proxyUrl"):
        validate_setting("proxyUrl", proxy)  # git would quote a malformed one, with its password.
        config["http.proxy"] = proxy
    parent = os.path.dirname(directory)
    os.makedirs(parent, exist_ok=True)
    temporary_directory = tempfile.mkdtemp(prefix=b".workbench-", dir=parent)
    try:
        partial = os.path.join(temporary_directory, b"clone")
        await _download_repository(GitRunner(temporary_directory, _ONLY_HTTP, config), params.url, partial)
        # Files are written as in any untrusted project, with no filter and no hook.
        git = (await open_repository(partial, trusted=False)).git
        if params.commit and not await git.run(
            "rev-parse", "-q", "--verify", f"{params.commit}^{{commit}}", ok_codes=(0, 1)
        ):
            # After a forced push no branch leads to it, but GitHub still serves it by its id.
            await GitRunner(partial, _ONLY_HTTP, config).run(
                "fetch", "--progress", "--no-recurse-submodules", "origin", params.commit
            )
        if params.commit or await git.run("rev-parse", "-q", "--verify", "HEAD", ok_codes=(0, 1)):
            await git.run(
                "checkout", "--quiet", "--no-recurse-submodules", *filter(None, [params.commit]), "--"
            )
        os.rename(partial, directory)
    finally:
        await asyncio.to_thread(shutil.rmtree, temporary_directory, ignore_errors=True)


async def _download_repository(git: GitRunner, url: str, directory: bytes) -> None:
    try:
        await git.run("clone", "--progress", "--no-checkout", "--no-recurse-submodules", "--", url, directory)
    except GitCommandError as error:
        # GitHub asks for a login, and does not say whether the repository exists.
        if "could not read Username" in error.stderr:
            message = f"{url} was not found, or is private and git has no credentials for it."
            raise WorkbenchError("GIT_UNAVAILABLE", message) from None
        raise
