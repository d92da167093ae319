"""Reads the committed .gitattributes files that govern some paths."""

from collections.abc import Iterable

from core.adapters.git.objects import read_blob_contents
from core.adapters.git.repository import GitRepository
from core.domain.paths import iter_parents, join_path
from protocol.limits import MIB

ATTRIBUTES_FILE_NAME = b".gitattributes"
_MAX_TOTAL_BYTES = 8 * MIB


async def read_attribute_files(
    repository: GitRepository, commit: str, paths: Iterable[bytes]
) -> dict[bytes, bytes]:
    """Return the content in `commit` of each .gitattributes above `paths`, by its path in the repository."""
    directories = {b"", *(parent for path in paths for parent in iter_parents(repository.prefix + path))}
    # `cat-file` reads one name per line.
    names = [
        join_path(directory, ATTRIBUTES_FILE_NAME)
        for directory in sorted(directories)
        if b"\n" not in directory
    ]
    output = await repository.git.run(
        "cat-file",
        "--batch-check=%(objectname) %(objectsize) %(objecttype)",
        stdin=b"".join(b"%b:%b\n" % (commit.encode(), name) for name in names),
    )
    oids: dict[bytes, str] = {}
    sizes: dict[str, int] = {}
    total_bytes = 0
    for name, line in zip(names, output.split(b"\n"), strict=False):
        if line.endswith(b" blob"):
            oid, size, _ = line.decode().split()
            if (total_bytes := total_bytes + int(size)) <= _MAX_TOTAL_BYTES:
                oids[name], sizes[oid] = oid, int(size)
    contents = await read_blob_contents(repository, sizes)
    return {name: contents[oid] for name, oid in oids.items()}
