"""Resolution of the paths that test runners report, and of the packages that they import."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

_DEPENDENCY_DIRECTORIES = {"node_modules", "site-packages"}


def list_ancestors(directory: str) -> list[str]:
    """Return `directory` and its ancestors, the nearest first."""
    return [directory, *map(str, Path(directory).parents)]


def find_source_file(workspace_root: str, cwd: str, path: str) -> str | None:
    """Return the absolute path of `path` if it exists in `workspace_root` and is not a dependency's.

    A relative `path` starts at the runner's root directory, which is `cwd` or an ancestor.
    """
    for base in list_ancestors(cwd) if path else ():
        file = os.path.normpath(os.path.join(base, path))
        relative_path = file.removeprefix(workspace_root.rstrip("/") + "/")
        is_source = relative_path != file and _DEPENDENCY_DIRECTORIES.isdisjoint(relative_path.split("/"))
        if is_source and os.path.exists(file):
            return file
    return None


def find_nearest_file(cwd: str, relative_path: str) -> Path | None:
    """Return the file at `relative_path` from `cwd`, or from the nearest ancestor that has one."""
    return next((file for base in list_ancestors(cwd) if (file := Path(base, relative_path)).is_file()), None)


def read_nearest_file(cwd: str, relative_path: str) -> str:
    """Return the text of `find_nearest_file(cwd, relative_path)`, or "" if there is none."""
    file = find_nearest_file(cwd, relative_path)
    return file.read_text("utf-8", "replace") if file else ""


def find_foreign_node_package(cwd: str, checkouts: Sequence[str]) -> tuple[str, str] | None:
    """Return (link, target) for a package that Node resolves from `cwd` to another checkout's source.

    `checkouts` starts with the one under test.
    """
    for link in _iter_node_packages(cwd):
        target = Path(os.path.realpath(link))
        owner = max(filter(target.is_relative_to, checkouts), key=len, default=checkouts[0])
        if owner != checkouts[0] and "node_modules" not in target.relative_to(owner).parts:
            return link, str(target)
    return None


def _iter_node_packages(cwd: str) -> Iterator[str]:
    """Yield the packages that are visible from `cwd`, then those of the workspace packages below it."""
    visible_names: set[str] = set()
    for base in list_ancestors(cwd):
        directory = os.path.join(base, "node_modules")
        names = {name for pattern in ("[!@]*", "@*/*") for name in glob.glob(pattern, root_dir=directory)}
        yield from (os.path.join(directory, name) for name in sorted(names - visible_names))
        visible_names |= names
    for parent in ("*", "*/*"):
        for directory in glob.glob(f"{parent}/node_modules", root_dir=cwd):
            if not directory.startswith("node_modules/"):
                for pattern in ("[!@]*", "@*/*"):
                    yield from glob.glob(os.path.join(glob.escape(os.path.join(cwd, directory)), pattern))
