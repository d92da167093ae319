"""Resolution of path arguments, and diagnostics for those that match nothing.

Without a diagnostic, empty output would be read as "nothing changed".
"""

import contextlib
import os
import shlex
from collections.abc import Collection, Iterable

from app_server.cli.context import CommandContext
from app_server.cli.output import print_notice
from core.application.runtime.method import find_method
from core.domain.paths import iter_parents, parse_file_path, reject_git_directory
from protocol.errors import WorkbenchError
from protocol.file import FileEntry, FileListParams
from protocol.git import FileDiff, GitDiffParams, GitStatusEntry
from protocol.paths import from_wire, to_wire
from protocol.turn import TurnFile


def list_parent_directories(path: str) -> list[str]:
    """Return the ancestors of `path`, nearest first, excluding the workspace root."""
    return [to_wire(directory) for directory in iter_parents(from_wire(path))]


def expand_with_parents(paths: Iterable[str]) -> set[str]:
    """Return `paths`, their ancestors and ".": every path argument that matches one of them."""
    return {name for path in paths for name in (path, *list_parent_directories(path), ".")}


def get_file_paths(file: FileDiff | GitStatusEntry | TurnFile) -> list[str]:
    """Return the path of `file`, followed by its original path if it was renamed."""
    return [file.path, file.original_path] if file.original_path else [file.path]


async def list_diff_files(context: CommandContext, params: GitDiffParams) -> list[FileDiff]:
    """Return the files of the diff that `params` selects, without their hunks."""
    files = {
        file.path: file.model_copy(update={"hunks": []})
        async for page in context.client.iter_pages(find_method("git/diff"), params)
        for file in page.files
    }
    return list(files.values())


async def get_file_entries(context: CommandContext, paths: Collection[str]) -> dict[str, FileEntry]:
    """Return the `file/list` entry of each of `paths` that exists, in the given order."""
    entries_by_path: dict[str, FileEntry] = {}
    for directory in {os.path.dirname(path) for path in paths}:
        params = FileListParams(thread_id=context.thread.id, path=directory, depth=1)
        async for page in context.client.iter_pages(find_method("file/list"), params):
            entries_by_path |= {entry["path"]: entry for entry in page.entries}
    return {path: entries_by_path[path] for path in paths if path in entries_by_path}


async def get_revisions(context: CommandContext, paths: Collection[str]) -> dict[str, str]:
    """Return the revision of each of `paths`, for a move or delete. Raise FILE_NOT_FOUND if any is missing."""
    for path in paths:
        reject_git_directory(parse_file_path(path))
    entries = await get_file_entries(context, paths)
    for path in paths:
        if path not in entries:
            raise WorkbenchError(
                "FILE_NOT_FOUND", f"{context.to_display_path(path)} does not exist. Check the path."
            )
    return {path: entry["revision"] for path, entry in entries.items()}


def find_nested_repository(context: CommandContext, path: str) -> str | None:
    """Return the submodule or nested repository that contains `path`, or None."""
    return next(
        (
            directory
            for directory in list_parent_directories(path)
            if context.path_exists(f"{directory}/.git")
        ),
        None,
    )


def reject_nested_repository_path(context: CommandContext, path: str) -> None:
    """Raise WORKSPACE_OUT_OF_SCOPE if `path` is inside a submodule or nested repository."""
    if repository_path := find_nested_repository(context, path):
        directory = context.to_display_path(repository_path)
        raise WorkbenchError(
            "WORKSPACE_OUT_OF_SCOPE",
            f"{context.to_display_path(path)} is in {directory}, a repository of its own. "
            f"Add `-C {shlex.quote(directory)}`, and name it {shlex.quote(path[len(repository_path) + 1 :])}.",
        )


def validate_unmatched_path(context: CommandContext, path: str, ref_options: str) -> None:
    """Raise if `path`, for which git returned nothing, is missing or inside a nested repository.

    Git also accepts refs and globs as positional arguments, so the error names `ref_options`, the options
    that take a ref.
    """
    reject_nested_repository_path(context, path)
    if not context.path_exists(path):
        hint = (
            "A pattern is for your shell to expand." if "*" in path else f"To name a ref, use {ref_options}."
        )
        raise WorkbenchError("FILE_NOT_FOUND", f"There is no path {context.to_display_path(path)}. {hint}")


def warn_about_unreadable_paths(context: CommandContext, paths: Iterable[str]) -> None:
    for path in paths:
        print_notice(
            f"{context.to_display_path(path)} cannot be read, so changes there are not shown. Check its permissions."
        )


async def warn_about_ignored_paths(context: CommandContext, paths: Iterable[str]) -> None:
    """Print a notice for each of `paths` that git ignores."""
    # A directory that cannot be listed must not fail the command.
    with contextlib.suppress(WorkbenchError):
        for path, entry in (
            await get_file_entries(context, list(filter(context.path_exists, paths)))
        ).items():
            if entry["ignored"]:
                print_notice(f"git ignores {context.to_display_path(path)}, so no change to it is seen.")
