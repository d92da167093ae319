"""Copies a file's owner and extended attributes, including ACLs, which a replacement does not inherit."""

import contextlib
import os
import sys

from core.domain.states import Metadata

# COPYFILE_ACL and COPYFILE_XATTR, from copyfile.h.
_COPYFILE_FLAGS = 1 | 4


def read_metadata(descriptor: int) -> Metadata:
    info, attributes = os.fstat(descriptor), dict[str, str]()
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            attributes = {name: os.getxattr(descriptor, name).hex() for name in os.listxattr(descriptor)}
    return Metadata(info.st_uid, info.st_gid, attributes)


def copy_macos_attributes(source_fd: int, target_fd: int) -> None:
    """Copy ACLs and extended attributes with `fcopyfile`, as shutil does: macOS has no `os.getxattr`."""
    if sys.platform == "darwin":
        import posix

        vars(posix)["_fcopyfile"](source_fd, target_fd, _COPYFILE_FLAGS)


def apply_metadata(descriptor: int, metadata: Metadata) -> bool:
    """Apply as much of `metadata` as is permitted. Return whether the owner and group now match it."""
    if sys.platform == "linux":
        for name, value in metadata.attributes.items():
            with contextlib.suppress(OSError):
                os.setxattr(descriptor, name, bytes.fromhex(value))
    # Two calls, because a user who may not change the owner may still change the group.
    for owner in ((-1, metadata.group), (metadata.user, -1)):
        with contextlib.suppress(OSError):
            os.fchown(descriptor, *owner)
    info = os.fstat(descriptor)
    return (info.st_uid, info.st_gid) == (metadata.user, metadata.group)
