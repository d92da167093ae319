"""Reads which conversions apply to paths, and runs them outside the workspace."""

import asyncio
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from core.adapters.git.objects import read_blob_prefix
from core.adapters.git.private_index import create_scratch_directory, store_files, use_private_index
from core.adapters.git.repository import GitRepository
from core.adapters.git.runner import GitCommandError
from core.adapters.git.scratch_tree import copy_files
from core.domain.git.conversion import Conversion
from core.domain.paths import join_path
from core.domain.states import Blob
from protocol.paths import to_wire

_ATTRIBUTES = ("filter", "diff", "ident", "working-tree-encoding", "text", "eol")
_FILTER_COMMANDS = ("clean", "smudge", "process")
_MAX_NAME_LENGTH = 200


async def read_conversions(repository: GitRepository, paths: Collection[bytes]) -> dict[bytes, Conversion]:
    """Return the conversion of each of `paths` that has one. No filter runs."""
    # A bare repository holds checkpoints, whose blobs are unconverted.
    if not paths or repository.root == repository.git_dir:
        return {}
    attributes: dict[bytes, dict[str, str]] = {}
    path_list = b"".join(repository.prefix + path + b"\0" for path in paths)
    with use_private_index(repository, {}) as private_repository:
        fields: list[bytes] = []
        async with private_repository.git.stream_fields(
            "check-attr", "-z", "--stdin", *_ATTRIBUTES, stdin=path_list
        ) as batches:
            async for batch in batches:
                fields += batch
    for path, name, value in zip(fields[0::3], fields[1::3], fields[2::3], strict=True):
        if value not in (b"unspecified", b"unset"):
            attributes.setdefault(path[len(repository.prefix) :], {})[name.decode()] = os.fsdecode(value)
    has_filter = any("filter" in values for values in attributes.values())
    commands = await _read_driver_commands(repository) if has_filter else {}
    conversions = {
        path: _make_conversion(repository, values, commands) for path, values in attributes.items()
    }
    return {path: conversion for path, conversion in conversions.items() if conversion != Conversion()}


def _make_conversion(
    repository: GitRepository, attributes: Mapping[str, str], commands: Mapping[str, str]
) -> Conversion:
    filter_name, diff_driver = attributes.get("filter"), attributes.get("diff")
    has_driver = filter_name is not None and (
        os.fsencode(filter_name) in repository.skipped_filters
        or any(f"filter.{filter_name}.{key}" in commands for key in _FILTER_COMMANDS)
    )
    return Conversion(
        filter_name=_format_name(filter_name) if has_driver else None,
        textconv_driver=diff_driver if has_driver and f"diff.{diff_driver}.textconv" in commands else None,
        expands_ident=attributes.get("ident") == "set",
        encoding=_format_name(attributes.get("working-tree-encoding")),
        # Under `text=auto`, git does not normalize a file whose blob has CRLF.
        normalizes_eol=attributes.get("text") != "auto" and not attributes.keys().isdisjoint(("text", "eol")),
    )


def _format_name(name: str | None) -> str | None:
    return to_wire(os.fsencode(name))[:_MAX_NAME_LENGTH] if name else None


async def _read_driver_commands(repository: GitRepository) -> dict[str, str]:
    """Return the filter and textconv commands that may run, by configuration key."""
    if not repository.trusted:
        return {}
    pattern = r"^(filter\..*\.(clean|smudge|process)|diff\..*\.textconv)$"
    output = os.fsdecode(await repository.git.run("config", "-z", "--get-regexp", pattern, ok_codes=(0, 1)))
    settings = dict(entry.partition("\n")[::2] for entry in output.split("\0"))
    return {key: command for key, command in settings.items() if command}


async def use_scratch_tree(repository: GitRepository, tree: bytes) -> GitRepository:
    """Return `repository` with `tree` as its work tree.

    Filters still start in the real checkout, since their commands may name scripts by relative path. git-lfs
    does not: it takes its input's size from the file at the same path, and truncates the input to match.
    """
    prelude = 'cd "$WORKBENCH_CHECKOUT" || exit; export GIT_WORK_TREE="$WORKBENCH_CHECKOUT"; '
    commands = await _read_driver_commands(repository)
    git = repository.git.with_overrides(
        {"GIT_WORK_TREE": os.fsdecode(tree), "WORKBENCH_CHECKOUT": os.fsdecode(repository.root)},
        {
            key: prelude + command
            for key, command in commands.items()
            if key.startswith("filter.") and not key.startswith("filter.lfs.")
        },
    )
    return replace(repository, git=git)


async def disable_filters(repository: GitRepository) -> GitRepository:
    """Return `repository` with every filter command overridden, so that git reads files as they are."""
    config: dict[str, str] = {}
    for key in await _read_driver_commands(repository):
        config |= {key: "", key.rpartition(".")[0] + ".required": "false"}
    return replace(repository, git=repository.git.with_overrides(config=config))


def find_unconvertible_path(
    repository: GitRepository, error: GitCommandError, paths: Iterable[bytes]
) -> bytes | None:
    """Return the path in `paths` whose clean filter or encoding conversion caused `error`."""
    _, _, message = error.stderr.rpartition("fatal: ")
    for path in paths:
        name = (repository.prefix + path).decode("utf-8", "replace")
        if message.startswith(f"{name}: clean filter '") or (
            f"'{name}'" in message and ("BOM" in message or "encod" in message)
        ):
            return path
    return None


async def store_scratch_files(
    repository: GitRepository, directory: bytes, paths: Collection[bytes], old_blobs: Mapping[bytes, Blob]
) -> dict[bytes, Blob]:
    """Return the blobs that `git add` would create from the files at `paths` in `directory`, over `old_blobs`.

    `directory` is a scratch copy of the workspace. A path whose conversion fails is omitted.
    """
    if not paths:
        return {}
    tree = directory.removesuffix(b"/" + repository.prefix.rstrip(b"/"))
    copy_files(repository, (), tree, governed_paths=paths)
    scratch_repository, remaining_paths = await use_scratch_tree(repository, tree), set(paths)
    scratch_repository = replace(
        scratch_repository, git=scratch_repository.git.with_overrides(config={"core.safecrlf": "false"})
    )
    while True:
        try:
            return await store_files(scratch_repository, remaining_paths, old_blobs)
        except GitCommandError as error:
            if (failed_path := find_unconvertible_path(repository, error, remaining_paths)) is None:
                raise
            remaining_paths.remove(failed_path)


async def read_cleaned_files(
    repository: GitRepository,
    paths: Collection[bytes],
    max_bytes: int,
    old_blobs: Mapping[bytes, Blob] | None = None,
) -> dict[bytes, bytes]:
    """Return the first `max_bytes` of each file as git would store it. No object enters the repository."""
    with create_scratch_directory() as tree, create_scratch_directory() as objects:
        await asyncio.to_thread(copy_files, repository, paths, tree)
        directory = join_path(tree, repository.prefix.rstrip(b"/"))
        isolated_repository = replace(
            repository, git=repository.git.with_overrides({"GIT_OBJECT_DIRECTORY": os.fsdecode(objects)})
        )
        copied_paths = [path for path in paths if os.path.isfile(join_path(directory, path))]
        blobs = await store_scratch_files(isolated_repository, directory, copied_paths, old_blobs or {})
        return {
            path: await read_blob_prefix(isolated_repository, blob.oid, max_bytes)
            for path, blob in blobs.items()
        }


async def copy_smudged_blob(
    repository: GitRepository, path: bytes, oid: str, write: Callable[[bytes], object]
) -> None:
    """Pass the blob to `write` as a checkout at `path` would write it."""
    async with repository.git.stream(
        "cat-file", "--filters", b"--path=" + repository.prefix + path, oid
    ) as chunks:
        async for chunk in chunks:
            write(chunk)


def use_identity_textconv(repository: GitRepository, drivers: Iterable[str]) -> GitRepository:
    """Return `repository` with `cat` as the textconv command of `drivers`, so that a diff shows smudged content.

    Git smudges a blob before textconv. A driver's own command can hide changes: git-crypt's prints nothing for
    a file shorter than its header. The cache is off, as it would store the decrypted text in notes.
    """
    settings = {"textconv": "cat", "cachetextconv": "false"}
    config = {f"diff.{name}.{key}": value for name in drivers for key, value in settings.items()}
    return replace(repository, git=repository.git.with_overrides(config=config))
