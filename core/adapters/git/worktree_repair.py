"""Relinks a worktree with its repository after either was moved."""

import contextlib
import errno
import glob
import os
import re
import tempfile

from core.adapters.git.layout import GIT_FILE_PREFIX, find_common_directory, read_link_file, read_small_file
from core.domain.paths import is_within


def repair_worktree_links(checkout: bytes, worktree: bytes) -> None:
    """Relink `worktree` and its submodules with the repository of `checkout`, after either was moved.

    `git worktree repair` would leave the submodules broken, and cannot run within a database transaction.
    """
    if (common_directory := find_common_directory(checkout)) is None:
        return
    git_file, name = os.path.join(worktree, b".git"), os.path.basename(worktree)
    git_directory = os.path.join(common_directory, b"worktrees", os.path.basename(read_link_file(git_file)))
    back_link = os.path.join(git_directory, b"gitdir")
    if not read_link_file(back_link).endswith(b"/%b/.git" % name):
        return
    _replace_file(back_link, git_file + b"\n", common_directory)
    _replace_file(git_file, GIT_FILE_PREFIX + git_directory + b"\n", worktree)
    for config_path in glob.glob(glob.escape(git_directory) + b"/modules/**/config", recursive=True):
        with contextlib.suppress(OSError):
            _repair_submodule_links(config_path, worktree, common_directory)


def _repair_submodule_links(config_path: bytes, worktree: bytes, common_directory: bytes) -> None:
    config, git_directory = read_small_file(config_path), os.path.dirname(config_path)
    pattern = rb'(?m)^\tworktree = "?.*/%b/(.*?)"?$' % re.escape(os.path.basename(worktree))
    if match := re.search(pattern, config):
        submodule = os.path.join(worktree, re.sub(rb'\\(["\\])', rb"\1", match[1]))
        value = re.sub(rb'["\\]', rb"\\\g<0>", os.path.relpath(submodule, git_directory)).replace(
            b"\n", rb"\n"
        )
        if os.path.isfile(git_file := os.path.join(submodule, b".git")):
            _replace_file(git_file, GIT_FILE_PREFIX + git_directory + b"\n", worktree)
            _replace_file(
                config_path, config.replace(match[0], b'\tworktree = "%b"' % value), common_directory
            )


def _replace_file(path: bytes, content: bytes, allowed_directory: bytes) -> None:
    """Replace `path` atomically. Raise PermissionError if a symlink leads out of `allowed_directory`."""
    if not is_within(os.path.realpath(path), allowed_directory):
        raise PermissionError(errno.EPERM, "A symlink leads out of the repository", path)
    with tempfile.NamedTemporaryFile(dir=os.path.dirname(path), delete_on_close=False) as file:
        os.chmod(file.name, os.stat(path).st_mode)
        file.write(content)
        file.close()
        os.replace(file.name, path)
