"""Reads a directory's `ProjectIdentity` from the file system, without running git."""

import contextlib
import os
import re
import stat

from core.adapters.files.birth_time import get_birth_time_ns
from core.adapters.files.path_resolution import find_checkout_root
from core.adapters.git.layout import find_common_directory, read_small_file
from core.domain.project_identity import ProjectIdentity
from protocol.paths import from_wire, to_wire

# The lines that `git init`, `git clone` and `git remote add` write. None of them names a program.
_DEFAULT_CONFIG_LINE = re.compile(
    rb'\[(core|extensions|user|(remote|branch) "[\w./-]+")\]'
    rb"|\t(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks"
    rb"|objectformat|refstorage|name|email|url|fetch|remote|merge) = [^\\]*"
)


def read_identity(directory: bytes) -> ProjectIdentity | None:
    """Return the identity of `directory`, or None if no directory is accessible at that path."""
    with contextlib.suppress(OSError):
        if not stat.S_ISDIR(os.lstat(directory).st_mode):
            return None
        directory_id = _get_file_id(directory)
        if (checkout := find_checkout_root(directory)) is None:
            return ProjectIdentity(directory_id, None, "", None)
        git_directory = find_common_directory(checkout) or checkout
        init_time_ns = None
        git_directory_id = _get_file_id(git_directory)
        # Git writes `description` once, when it creates the repository.
        with contextlib.suppress(OSError):
            description = os.lstat(os.path.join(git_directory, b"description"))
            # A linked worktree shares that file with the main one, of which it is no copy.
            init_time_ns = description.st_mtime_ns if os.path.isdir(checkout + b"/.git") else None
            if git_directory_id.endswith(":"):
                git_directory_id += str(description.st_ctime_ns)
        prefix = to_wire(directory[len(checkout) :].strip(b"/"))
        return ProjectIdentity(
            directory_id, f"{_get_file_id(checkout)}/{git_directory_id}", prefix, init_time_ns
        )
    return None


def stabilize_identity(directory: bytes) -> None:
    """Make overlayfs copy up `directory` and its git directory now: a copy-up changes the birth time."""
    checkout = find_checkout_root(directory)
    for path in filter(None, (directory, checkout and find_common_directory(checkout))):
        with contextlib.suppress(OSError):
            os.chown(path, -1, -1)


def find_renamed_directory(old_path: bytes, identity: ProjectIdentity) -> bytes | None:
    """Return the project's path if its directory or its checkout was renamed within the same parent directory."""
    if not identity.is_unique:
        return None
    searches = [(old_path, identity.directory_id, b"")]
    if identity.repository_id and identity.prefix:
        suffix = b"/" + from_wire(identity.prefix)
        searches.append((old_path.removesuffix(suffix), identity.repository_id, suffix))
    for path, file_id, suffix in searches:
        inode_number = int(file_id.partition(":")[0])
        with contextlib.suppress(OSError), os.scandir(os.path.dirname(path)) as entries:
            for candidate in (entry.path + suffix for entry in entries if entry.inode() == inode_number):
                if (current := read_identity(candidate)) and identity.matches(current):
                    return candidate
    return None


def is_repository_newer(directory: bytes, time_seconds: float) -> bool:
    """Return whether the repository around `directory` is known to have been created after `time_seconds`."""
    checkout = find_checkout_root(directory)
    birth_time_ns = checkout and get_birth_time_ns(os.path.join(checkout, b".git"))
    return isinstance(birth_time_ns, int) and birth_time_ns > time_seconds * 1e9


def has_default_git_config(directory: bytes) -> bool | None:
    """Return whether the repository around `directory` has no hook, and only settings that `git init` writes.

    Return None if it has no hook and no config file yet, as while `git init` runs.
    """
    git_directory = os.path.join(find_checkout_root(directory) or directory, b".git")
    try:
        names = os.listdir(git_directory)
        hooks = os.listdir(git_directory + b"/hooks") if b"hooks" in names else []
        if {b"commondir", b"config.worktree", b"modules"} & set(names):
            return False
        if not all(hook.endswith(b".sample") for hook in hooks):
            return False
        if b"config" not in names:
            return None
        lines = read_small_file(git_directory + b"/config").splitlines()
    except OSError:
        return False
    return all(map(_DEFAULT_CONFIG_LINE.fullmatch, lines))


def _get_file_id(path: bytes) -> str:
    return f"{os.stat(path).st_ino}:{get_birth_time_ns(path) or ''}"
