"""Text search with `git grep`, in three passes.

The first pass traverses the directory (`--no-index`). That covers untracked files and nested repositories and
follows no symlink, whereas an index search reads through a symlink that has replaced a directory. The traversal
skips tracked files that match an ignore rule, so the second pass searches those. Git treats UTF-16 as binary
data, so the third pass searches UTF-8 copies of such files.
"""

import asyncio
import itertools
import os
import sys
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from core.adapters.files.transcoding import UTF16_BOMS, copy_utf16_as_utf8
from core.adapters.git.patches import create_bare_repository
from core.adapters.git.private_index import create_scratch_directory
from core.adapters.git.runner import GitCommandError, GitRunner
from core.adapters.tasks import gather_pair
from core.domain.git.grep import (
    MATCH_COLOR,
    build_glob_pathspecs,
    build_literal_arguments,
    build_perl_pattern,
)
from protocol.errors import WorkbenchError
from protocol.navigation import FileGrepParams, GrepScopeParams

_UNCOLORED_SLOTS = ("filename", "lineNumber", "separator", "selected")
_CONFIG = {f"color.grep.{slot}": "" for slot in _UNCOLORED_SLOTS} | {
    "color.grep.matchSelected": MATCH_COLOR,
    "grep.column": "false",
    "grep.fullName": "false",
    "submodule.recurse": "false",
}
# Case folding of non-ASCII text needs a UTF-8 locale. Error messages are parsed, so they must be English.
_LOCALE = {"LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8", "LANGUAGE": "en"}
_OPTIONS = ("--no-index", "--no-textconv", "-I", "-z", "-n", "--color=always")
_MAX_PATHS_PER_PROCESS = 200
_UTF16_PASS = 2

# Receives the pass number and a chunk of that pass's output, which is sorted by path and line.
type OutputCallback = Callable[[int, bytes], Awaitable[None]]


async def grep_files(
    git: GitRunner, params: FileGrepParams, file_path: bytes, on_output: OutputCallback
) -> None:
    """Search the working directory of `git`, or only `file_path` in it if that is not empty.

    Output is passed to `on_output`, which applies backpressure: git blocks until it returns.
    """
    git = git.with_overrides(_LOCALE, _CONFIG)
    pathspecs = _build_pathspecs(params, file_path)
    case_options = [] if params.case_sensitive else ["-i"]
    if not params.regex:
        return await _run_all_passes(
            git, [*case_options, *build_literal_arguments(params.query)], pathspecs, on_output
        )
    try:
        try:
            await _run_all_passes(
                git, [*case_options, "-P", "-e", build_perl_pattern(params.query)], pathspecs, on_output
            )
        except GitCommandError as error:
            if "USE_LIBPCRE" not in error.stderr:
                raise
            await _run_all_passes(git, [*case_options, "-E", "-e", params.query], pathspecs, on_output)
    except GitCommandError as error:
        if "-e option" in error.stderr:
            cause = error.stderr.rpartition("': ")[2]
        elif "pcre2_" in error.stderr:
            cause = "it exceeds the backtracking limit on a line"
        else:
            raise
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"The regular expression cannot be used: {cause}. Fix it, or search for plain text.",
        ) from None


async def list_binary_candidates(git: GitRunner, params: GrepScopeParams, file_path: bytes) -> set[bytes]:
    """Return the paths in scope that git does not search as text: binary, unreadable, empty or not a file."""
    pathspecs = _build_pathspecs(params, file_path)
    text_paths, readable_paths = await gather_pair(
        _list_matching_paths(git, ["-e", "^"], pathspecs),
        _list_matching_paths(git, ["--text", "-e", "^"], pathspecs),
    )
    options = ("-z", "--cached", "--others", "--exclude-standard")
    async with git.stream_fields("ls-files", *options, "--", *pathspecs) as batches:
        listed_paths = {name async for names in batches for name in names}
    return (listed_paths | readable_paths) - text_paths


async def list_non_ascii_files(git: GitRunner, params: GrepScopeParams, file_path: bytes) -> set[bytes]:
    """Return the text files in scope that contain a byte outside ASCII."""
    pattern = os.fsdecode(b"[^\x01-\x7f]")
    return await _list_matching_paths(git, ["-G", "-e", pattern], _build_pathspecs(params, file_path))


def _build_pathspecs(params: GrepScopeParams, file_path: bytes) -> list[bytes]:
    globs = [params.glob] if isinstance(params.glob, str) else params.glob or ()
    return [b":(literal)" + file_path] if file_path else build_glob_pathspecs(globs)


async def _run_all_passes(
    git: GitRunner, search_options: list[str], pathspecs: list[bytes], on_output: OutputCallback
) -> None:
    _, paths = await gather_pair(
        _run_work_tree_passes(git, search_options, pathspecs, on_output),
        _find_utf16_candidates(git, pathspecs),
    )
    if not paths:
        return
    with create_scratch_directory() as tree, create_scratch_directory() as git_dir:
        await asyncio.to_thread(copy_utf16_as_utf8, git.cwd, paths, tree)
        bare_git = create_bare_repository(Path(os.fsdecode(git_dir)), "sha1")
        scratch_git = GitRunner(
            tree,
            {**bare_git.env, **_LOCALE, "GIT_WORK_TREE": os.fsdecode(tree)},
            {**bare_git.config, **_CONFIG},
        )
        async with scratch_git.stream(
            "grep", *_OPTIONS, "--no-exclude-standard", *search_options, ok_codes=(0, 1)
        ) as chunks:
            async for chunk in chunks:
                await on_output(_UTF16_PASS, chunk)


async def _find_utf16_candidates(git: GitRunner, pathspecs: list[bytes]) -> set[bytes]:
    """Return the files that contain a UTF-16 BOM anywhere, which git finds faster than an anchored pattern."""
    patterns = [argument for bom in UTF16_BOMS for argument in ("-e", os.fsdecode(bom))]
    return await _list_matching_paths(git, ["--text", "-F", *patterns], pathspecs)


async def _list_matching_paths(
    git: GitRunner, search_options: list[str], pathspecs: list[bytes]
) -> set[bytes]:
    """Return the files in which `search_options` match, comparing bytes instead of characters."""
    output = bytearray()

    async def collect_output(pass_number: int, chunk: bytes) -> None:
        output.extend(chunk)

    options = ["--files-with-matches", "--no-color", *search_options]
    await _run_work_tree_passes(
        git.with_overrides({"LC_ALL": "C"}, _CONFIG), options, pathspecs, collect_output
    )
    return set(bytes(output).split(b"\0")[:-1])


async def _run_work_tree_passes(
    git: GitRunner, search_options: list[str], pathspecs: list[bytes], on_output: OutputCallback
) -> None:
    """Search the files that are not ignored, then the tracked files that match an ignore rule."""

    async def run_pass(pass_number: int, exclude_option: str, pass_pathspecs: Sequence[bytes]) -> None:
        async with git.stream(
            "grep", *_OPTIONS, exclude_option, *search_options, "--", *pass_pathspecs, ok_codes=(0, 1)
        ) as chunks:
            async for chunk in chunks:
                await on_output(pass_number, chunk)

    _, ignored_paths = await gather_pair(
        run_pass(0, "--exclude-standard", pathspecs), _list_tracked_ignored_paths(git, pathspecs)
    )
    for batch in itertools.batched(ignored_paths, _MAX_PATHS_PER_PROCESS, strict=False):
        await run_pass(1, "--no-exclude-standard", [b":(literal)" + name for name in batch])


async def _list_tracked_ignored_paths(git: GitRunner, pathspecs: list[bytes]) -> list[bytes]:
    options = ("-z", "--cached", "--ignored", "--exclude-standard", "--deduplicate")
    async with git.stream_fields("ls-files", *options, "--", *pathspecs) as batches:
        return [name async for names in batches for name in names]
