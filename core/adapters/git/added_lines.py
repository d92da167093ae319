"""Reads the lines that many commits add, with one git process and bounded memory."""

import re
from collections.abc import AsyncIterator, Sequence

from core.adapters.git.repository import GitRepository
from protocol.limits import MIB

_MAX_PATCH_BYTES = 8 * MIB
_OPTIONS = ("--stdin", "--always", "--root", "-r", "-M", "-p", "-U0", "--no-ext-diff", "--no-textconv")
# No line of a patch is a bare object id, as each starts with a marker or a keyword.
_COMMIT_LINE = re.compile(rb"^[0-9a-f]{40,64}\n", re.MULTILINE)
_ADDED_LINE = re.compile(rb"^\+(.*)", re.MULTILINE)


async def iter_added_text(
    repository: GitRepository, commits: Sequence[Sequence[str]]
) -> AsyncIterator[bytes | None]:
    """Yield what each commit adds to its first parent. An item of `commits` is a commit and its parents.

    The text includes each file's `++ b/path` header. It is None if the patch is too large or has a binary file.
    """
    listing = "".join(" ".join(commit[:2]) + "\n" for commit in commits).encode()
    patch, partial_line, has_started = bytearray(), b"", False
    async with repository.git.stream("diff-tree", *_OPTIONS, stdin=listing) as chunks:
        async for chunk in chunks:
            lines, separator, partial_line = (partial_line + chunk).rpartition(b"\n")
            # Truncating a line makes its patch too large.
            partial_line = partial_line[:_MAX_PATCH_BYTES]
            for index, part in enumerate(_COMMIT_LINE.split(lines + separator)):
                if index:
                    if has_started:
                        yield _extract_added_text(patch)
                    patch, has_started = bytearray(), True
                patch += part[: _MAX_PATCH_BYTES - len(patch)]
    if has_started:
        yield _extract_added_text(patch)


def _extract_added_text(patch: bytearray) -> bytes | None:
    if len(patch) >= _MAX_PATCH_BYTES or b"\nBinary files " in patch:
        return None
    return b"\n".join(_ADDED_LINE.findall(patch))
