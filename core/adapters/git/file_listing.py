"""Lists the files in a directory that git does not ignore."""

import contextlib
import os
from pathlib import Path

from core.adapters.git.browsing import open_for_browsing
from protocol.errors import WorkbenchError
from protocol.navigation import MAX_FINDABLE_FILES


async def list_unignored_files(directory: bytes, data_directory: Path) -> bytes:
    """Return the tracked and untracked paths in `directory`, each NUL-terminated.

    Nested repositories are included. A tracked path may no longer exist on disk.
    """
    repository, _ = await open_for_browsing(directory, data_directory)
    options = ("-z", "-t", "--stage", "--cached", "--others", "--exclude-standard")
    prefix_length = len(repository.prefix)
    names = bytearray()
    nested_repositories: set[bytes] = set()
    file_count, previous_name = 0, b""
    async with repository.git.stream_fields("ls-files", *options, *repository.build_pathspecs()) as batches:
        async for fields in batches:
            for field in fields:
                # "? path", or "H mode oid stage<TAB>path". S is outside a sparse checkout.
                name = field[(2 if field.startswith(b"?") else field.index(b"\t") + 1) + prefix_length :]
                if name.endswith(b"/") or field.startswith((b"H 160000", b"M 160000")):
                    nested_repositories.add(name.rstrip(b"/"))
                # The stages of a conflicted path are adjacent.
                elif name != previous_name and not field.startswith(b"S"):
                    names += name + b"\0"
                    file_count, previous_name = file_count + 1, name
            _check_file_limit(file_count)
    for name in sorted(filter(None, nested_repositories)):
        nested_root = os.path.join(directory, name)
        if os.path.lexists(os.path.join(nested_root, b".git")):
            # A corrupt nested repository must not fail the whole listing.
            with contextlib.suppress(WorkbenchError):
                for nested_path in (await list_unignored_files(nested_root, data_directory)).split(b"\0")[
                    :-1
                ]:
                    names += b"%b/%b\0" % (name, nested_path)
                    file_count += 1
            _check_file_limit(file_count)
    return bytes(names)


def _check_file_limit(file_count: int) -> None:
    if file_count > MAX_FINDABLE_FILES:
        raise WorkbenchError(
            "NOT_SUPPORTED",
            f"This workspace has more than {MAX_FINDABLE_FILES:,} files. Ignore some in .gitignore, or add a "
            "subdirectory as a project.",
        )
