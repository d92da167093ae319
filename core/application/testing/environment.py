"""The environment of a test run, which must make it test the workspace's code and no other checkout's."""

import contextlib
import os
from collections.abc import Sequence

from core.adapters.files.path_queries import resolve_symlinks
from core.adapters.files.path_resolution import find_checkout_root
from core.adapters.git.ignores import match_ignore_rules
from core.adapters.git.worktrees import list_registered_worktrees
from core.adapters.testing.source_files import find_foreign_node_package, find_nearest_file
from core.application.runtime.workspace import Workspace
from core.domain.paths import join_path
from protocol.errors import WorkbenchError
from protocol.paths import from_wire
from protocol.testing import TestCommand

_PYTHON_RUNNERS = ("pytest", "unittest", "django")
_NODE_RUNNERS = ("vitest", "jest", "node")


async def list_checkouts(workspace: Workspace) -> list[str]:
    """Return the root of the checkout that contains `workspace`, then those of the repository's others."""
    roots = [find_checkout_root(workspace.root) or workspace.root]
    with contextlib.suppress(WorkbenchError):
        roots += await list_registered_worktrees(await workspace.open_git_repository())
    return list(dict.fromkeys(os.fsdecode(resolve_symlinks(root)) for root in roots))


def require_own_node_packages(command: TestCommand, cwd: str, checkouts: Sequence[str]) -> None:
    """Raise CONFLICT if `command` would import a linked Node package from another of `checkouts`."""
    uses_node = command.runner in _NODE_RUNNERS or (
        not command.runner and find_nearest_file(cwd, "package.json")
    )
    if len(checkouts) > 1 and uses_node and (package := find_foreign_node_package(cwd, checkouts)):
        link, target = package
        raise WorkbenchError(
            "CONFLICT",
            f"{link} resolves to {target}, so the tests would import another checkout's code. Install the "
            f"dependencies in {checkouts[0]}, in a node_modules directory that is not a symbolic link.",
        )


async def build_environment(
    workspace: Workspace, command: TestCommand, cwd: str, run_directory: str, checkouts: Sequence[str]
) -> dict[str, str]:
    """Return the environment in which `command` runs in `cwd`, without the runner's own variables."""
    env = dict(os.environ, PYTHONUNBUFFERED="1", PWD=cwd)
    program = os.path.normpath(os.path.join(cwd, command.argv[0]))
    if program.endswith("venv/bin/python"):
        # Activate the virtual environment, for tests that start the project's console scripts.
        env["VIRTUAL_ENV"] = program.removesuffix("/bin/python")
        env["PATH"] = os.pathsep.join([os.path.dirname(program), *os.get_exec_path()])
    if command.runner in _PYTHON_RUNNERS or len(checkouts) > 1:
        # Loads hooks/sitecustomize.py.in, also in a Python that `make` or a script starts.
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [run_directory, env.get("PYTHONPATH")]))
    if len(checkouts) > 1:
        # Cargo compares only modification times, so a shared target directory serves another checkout's build.
        env["CARGO_BUILD_BUILD_DIR"] = _get_cargo_build_directory(env)
    if command.runner in _PYTHON_RUNNERS and not await _is_bytecode_ignored(workspace, command):
        # Otherwise each run would add files to the changes under review.
        env["PYTHONDONTWRITEBYTECODE"] = "1"
    return env


def _get_cargo_build_directory(env: dict[str, str]) -> str:
    """Return a `build.build-dir` template that is distinct for each checkout."""
    shared_directory = env.get("CARGO_BUILD_BUILD_DIR") or env.get("CARGO_TARGET_DIR") or ""
    if "{workspace-" in shared_directory:
        return shared_directory
    is_shared = shared_directory.startswith(("/", "{"))
    return f"{shared_directory}/{{workspace-path-hash}}" if is_shared else "{workspace-root}/target"


async def _is_bytecode_ignored(workspace: Workspace, command: TestCommand) -> bool:
    with contextlib.suppress(WorkbenchError):
        sample_path = join_path(from_wire(command.cwd), b"__pycache__/module.pyc")
        return bool(await match_ignore_rules(await workspace.open_git_repository(), [sample_path]))
    return False
