"""The files that link a checkout to its git directory: see gitrepository-layout(5)."""

import contextlib
import errno
import os
import re

from protocol.limits import KIB
from protocol.paths import to_wire

_MAX_FILE_BYTES = 64 * KIB
_BARE_SETTING = re.compile(rb"(?mi)^\s*bare\s*=\s*true")
GIT_FILE_PREFIX = b"gitdir: "


def read_small_file(path: bytes) -> bytes:
    """Return the content of `path`. Raise OSError unless it is a regular file of at most 64 KiB."""
    if not os.path.isfile(path) or os.path.getsize(path) > _MAX_FILE_BYTES:
        raise OSError(errno.EINVAL, f"Not a regular file of at most {_MAX_FILE_BYTES:,} bytes", path)
    with open(path, "rb") as file:
        return file.read(_MAX_FILE_BYTES)


def find_common_directory(checkout: bytes) -> bytes | None:
    """Return the git directory that all worktrees of `checkout` share, or None if its `.git` leads to none."""
    git_directory = os.path.join(checkout, b".git")
    with contextlib.suppress(OSError, ValueError):
        git_directory = read_link_file(git_directory)
    with contextlib.suppress(OSError, ValueError):
        git_directory = read_link_file(os.path.join(git_directory, b"commondir"))
    return os.path.realpath(git_directory) if os.path.isdir(git_directory) else None


def find_main_checkout(checkout: bytes) -> bytes | None:
    """Return the main checkout of the linked worktree `checkout`, or None if it is not one or has none.

    The repository must link back to `checkout`: any directory can have a `.git` file that points into it.
    """
    with contextlib.suppress(OSError, ValueError):
        git_directory = read_link_file(git_file := os.path.join(checkout, b".git"))
        common_directory = read_link_file(os.path.join(git_directory, b"commondir"))
        main_checkout, name = os.path.split(common_directory)
        if (
            name == b".git"
            and os.path.dirname(git_directory) == os.path.join(common_directory, b"worktrees")
            and read_link_file(os.path.join(git_directory, b"gitdir")) == git_file
            and not _BARE_SETTING.search(read_small_file(os.path.join(common_directory, b"config")))
        ):
            return main_checkout
    return None


def read_head_branch(checkout: bytes) -> str | None:
    """Return the branch in the HEAD file of `checkout`. It is None if HEAD is detached or stored in a reftable."""
    git_directory = os.path.join(checkout, b".git")
    with contextlib.suppress(OSError, ValueError):
        git_directory = git_directory if os.path.isdir(git_directory) else read_link_file(git_directory)
        match = re.fullmatch(
            rb"ref: refs/heads/([^.\s]\S*)\n", read_small_file(os.path.join(git_directory, b"HEAD"))
        )
        return to_wire(match[1]) if match else None
    return None


def read_link_file(path: bytes) -> bytes:
    """Return the real path that a `.git`, `gitdir` or `commondir` file points to."""
    target = read_small_file(path).removeprefix(GIT_FILE_PREFIX).rstrip(b"\r\n")
    return os.path.realpath(os.path.join(os.path.dirname(path), target))
