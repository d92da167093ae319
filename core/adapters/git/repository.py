"""Opens the repository that contains a workspace, and prevents an untrusted one from running code."""

import functools
import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from core.adapters.files.confined_directory import ConfinedDirectory, compute_stat_revision
from core.adapters.files.path_resolution import find_checkout_root
from core.adapters.git.runner import MIN_GIT_VERSION, GitCommandError, GitRunner
from core.domain.git.index_file import hash_empty_object
from protocol.errors import WorkbenchError
from protocol.paths import to_wire

# The settings that name a program and that a read can reach. Plumbing leaves out textconv and diff tools.
# Git before 2.44.1 ignores GIT_NO_LAZY_FETCH, and its fetch downloads `fetch.bundleURI` whatever the protocol.
_NO_EXECUTION_CONFIG = {"core.fsmonitor": "", "core.hooksPath": os.devnull, "fetch.bundleURI": os.devnull}
# A partial clone would fetch what it lacks, through a command of the repository's choosing. The allowlist names a
# random protocol because a repository can define a remote helper for any name that it knows, the empty one included.
_OFFLINE_ENVIRONMENT = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": os.urandom(16).hex()}
# By config section, the values that disable a filter driver, and a hook that is defined in config (git 2.54).
_DISABLING_VALUES = {
    "filter": {"clean": "", "smudge": "", "process": "", "required": "false"},
    "hook": {"event": "", "enabled": "false"},
}
# Above this count, matching each pathspec against the index costs more than filtering all results.
MAX_PATHSPECS = 32


@dataclass(frozen=True)
class GitRepository:
    """A git repository, as seen from a workspace inside it.

    `git` runs at the root of the work tree. `prefix` is the workspace's path relative to that root: empty, or
    ending in a slash. `skipped_filters` names the filter drivers disabled for lack of trust.
    """

    git: GitRunner
    workspace: bytes
    prefix: bytes
    git_dir: bytes
    object_format: str
    trusted: bool
    skipped_filters: frozenset[bytes]

    @property
    def root(self) -> bytes:
        return self.git.cwd

    @functools.cached_property
    def empty_blob(self) -> str:
        return hash_empty_object("blob", self.object_format)

    @functools.cached_property
    def empty_tree(self) -> str:
        return hash_empty_object("tree", self.object_format)

    def build_pathspecs(self, paths: Collection[bytes] = ()) -> list[bytes]:
        """Return literal pathspecs for `paths`, confined to the workspace.

        With no paths or more than MAX_PATHSPECS they match the whole workspace, and the caller filters the
        results.
        """
        selected_paths = paths if 0 < len(paths) <= MAX_PATHSPECS and b"" not in paths else [b""]
        return [b"--", *(b":(literal)" + self.prefix + path for path in selected_paths if self.prefix + path)]

    def get_index_revision(self) -> str | None:
        """Return a token that changes when the index file does, or None if there is no index."""
        try:
            return compute_stat_revision(os.stat(os.path.join(self.git_dir, b"index")))
        except FileNotFoundError:
            return None

    async def find_skipped_filters(self, paths: Iterable[bytes]) -> dict[bytes, str]:
        """Return the name of the disabled filter driver for each of `paths` that has one."""
        path_list = b"".join(self.prefix + path + b"\0" for path in paths) if self.skipped_filters else b""
        if not path_list:
            return {}
        fields = (await self.git.run("check-attr", "-z", "--stdin", "filter", stdin=path_list)).split(b"\0")
        return {
            path[len(self.prefix) :]: to_wire(name)[:200]
            for path, name in zip(fields[0::3], fields[2::3], strict=False)
            if name in self.skipped_filters
        }


class _RepositoryLocation(NamedTuple):
    git_dir: bytes
    object_format: str


_location_cache: dict[bytes, tuple[str, _RepositoryLocation]] = {}


async def open_repository(workspace: bytes, *, trusted: bool) -> GitRepository:
    """Open the repository that contains `workspace`. Unless `trusted`, disable hooks, filters and fetches."""
    with ConfinedDirectory(workspace):
        root = find_checkout_root(workspace)
    if root is None:
        raise WorkbenchError(
            "GIT_UNAVAILABLE", f"{to_wire(workspace)} is not in a git repository. Run `git init` to make one."
        )
    # Without GIT_WORK_TREE, `core.worktree` could point git at any directory.
    git = (
        GitRunner(root)
        if trusted
        else GitRunner(
            root, _OFFLINE_ENVIRONMENT | {"GIT_WORK_TREE": os.fsdecode(root)}, _NO_EXECUTION_CONFIG
        )
    )
    location = await _locate_repository(git)
    subsections = set() if trusted else await _list_program_subsections(git)
    filters = frozenset(name for section, name in subsections if section == "filter")
    git = git.with_overrides(
        config={
            f"{section}.{os.fsdecode(name)}.{key}": value
            for section, name in subsections
            for key, value in _DISABLING_VALUES[section].items()
        }
    )
    prefix = workspace[len(root) :].lstrip(b"/")
    return GitRepository(git, workspace, prefix + b"/" if prefix else b"", *location, trusted, filters)


async def read_git_version() -> tuple[int, ...]:
    """Return the version of the git executable as (major, minor, patch)."""
    return tuple(map(int, re.findall(r"\d+", await GitRunner(b"/").run_text("version"))[:3]))


async def _locate_repository(git: GitRunner) -> _RepositoryLocation:
    """Return the git directory and object format, cached until the config or the `.git` file changes."""
    dot_git = os.path.join(git.cwd, b".git")
    revision = compute_stat_revision(
        os.lstat(config_path if os.path.exists(config_path := dot_git + b"/config") else dot_git)
    )
    if git.cwd not in _location_cache or _location_cache[git.cwd][0] != revision:
        # An older git would ignore the settings that prevent code execution.
        if not _location_cache and await read_git_version() < MIN_GIT_VERSION:
            raise WorkbenchError(
                "GIT_UNAVAILABLE", "Workbench needs git {}.{} or newer.".format(*MIN_GIT_VERSION)
            )
        try:
            # With GIT_WORK_TREE set, git would treat a bare repository as a checkout whose files are all deleted.
            await _require_work_tree(GitRunner(git.cwd, _OFFLINE_ENVIRONMENT, _NO_EXECUTION_CONFIG))
            output = await git.run("rev-parse", "--show-object-format", "--show-cdup", "--absolute-git-dir")
        except GitCommandError as error:
            raise WorkbenchError(
                "GIT_UNAVAILABLE", f"git cannot use {to_wire(git.cwd)}: {error.stderr}"
            ) from None
        object_format, path_to_root, git_dir = output.removesuffix(b"\n").split(b"\n", 2)
        if path_to_root:
            raise WorkbenchError(
                "GIT_UNAVAILABLE",
                f"git does not recognize {to_wire(git.cwd)} as a work tree root. Repair or remove its .git.",
            )
        _location_cache[git.cwd] = revision, _RepositoryLocation(git_dir, object_format.decode())
    return _location_cache[git.cwd][1]


async def _require_work_tree(git: GitRunner) -> None:
    """Raise GIT_UNAVAILABLE if `.git` leads to a bare repository, as at the root of a `.bare/` layout."""
    if await git.run_text("rev-parse", "--is-bare-repository") == "true":
        raise WorkbenchError(
            "GIT_UNAVAILABLE",
            f"{to_wire(git.cwd)} is a bare repository, which has no working tree. Open one of its worktrees "
            "instead: `git worktree list` names them, and `git worktree add` creates one.",
        )


async def _list_program_subsections(git: GitRunner) -> set[tuple[str, bytes]]:
    """Return the section and name of each configured filter driver and hook. This is never cached.

    The user's global settings are included: git-lfs runs commands that the repository names.
    """
    keys = await git.run("config", "-z", "--name-only", "--get-regexp", r"^(filter|hook)\.", ok_codes=(0, 1))
    matches = (re.fullmatch(rb"(?s)(filter|hook)\.(.*)\.[^.]+", key) for key in keys.split(b"\0"))
    return {(match[1].decode(), match[2]) for match in matches if match}
