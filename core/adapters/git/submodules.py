"""Checks out a new worktree's submodules from the project's own copies, which needs no network."""

import contextlib
import os
from dataclasses import replace

from core.adapters.git.index import read_gitlinks
from core.adapters.git.repository import GitRepository, open_repository
from core.adapters.git.runner import GitCommandError


async def populate_submodules(source: GitRepository, checkout: GitRepository) -> list[bytes]:
    """Check out each submodule of `checkout` that is checked out in `source`, recursively.

    Return the paths of the submodules that are left empty.
    """
    if not os.path.isfile(os.path.join(checkout.root, b".gitmodules")):
        return []
    names, empty_paths = await _read_names(checkout), []
    for path in await read_gitlinks(checkout):
        source_root, target_root = os.path.join(source.root, path), os.path.join(checkout.root, path)
        if not os.path.isdir(target_root):
            continue  # It is outside a sparse checkout.
        if path not in names or not os.path.exists(os.path.join(source_root, b".git")):
            empty_paths.append(path)
            continue
        try:
            submodule = await open_repository(source_root, trusted=True)
            await _clone_submodule(checkout, names[path], path, submodule)
            target = await open_repository(target_root, trusted=True)
            if target.root != target_root:
                empty_paths.append(path)
                continue
        except GitCommandError:
            empty_paths.append(path)
        else:
            empty_paths += (path + b"/" + nested for nested in await populate_submodules(submodule, target))
    return empty_paths


async def _read_names(checkout: GitRepository) -> dict[bytes, str]:
    """Return each submodule's name by its path."""
    listing = await checkout.git.run(
        "config",
        "-z",
        "--file",
        ".gitmodules",
        "--get-regexp",
        r"^submodule\..*\.path$",
        ok_codes=(0, 1, 128),
    )
    entries = (entry.partition(b"\n") for entry in listing.split(b"\0") if entry)
    return {path: os.fsdecode(key[len("submodule.") : -len(".path")]) for key, _, path in entries}


async def _clone_submodule(checkout: GitRepository, name: str, path: bytes, source: GitRepository) -> None:
    """Clone `source` as the submodule at `path`, and give the clone the same `origin` as `source`."""
    pathspec, update = b":(literal)" + path, ("update", "--quiet", "--checkout")
    await checkout.git.run("submodule", "init", "--quiet", "--", pathspec)
    local_git = checkout.git.with_overrides(
        # The file protocol is allowed only for this URL, which does not come from `.gitmodules`.
        config={f"submodule.{name}.url": os.fsdecode(source.root), "protocol.file.allow": "always"}
    )
    with contextlib.suppress(GitCommandError):
        await local_git.run("submodule", *update, "--no-recommend-shallow", "--", pathspec)
    url = (await source.git.run("config", "remote.origin.url", ok_codes=(0, 1))).removesuffix(b"\n")
    target_root = os.path.join(checkout.root, path)
    if url and os.path.exists(os.path.join(target_root, b".git")):
        await replace(checkout.git, cwd=target_root).run("config", "--", "remote.origin.url", url)
    # This fetches from `origin` only if `source` lacks the commit.
    await checkout.git.run("submodule", *update, "--", pathspec)
