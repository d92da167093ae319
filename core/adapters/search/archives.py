"""Reads a repository's .tar.gz as a capped stream. Nothing is unpacked to disk."""

import gzip
import re
import tarfile
import zlib
from typing import IO, cast

from core.domain.search.faults import ProviderFault
from core.domain.search.snapshot import MAX_PATHS, Snapshot
from protocol.limits import KIB, MIB
from protocol.paths import to_wire

MAX_UNPACKED_BYTES = 400 * MIB
# tarfile holds an extended header in memory whole, whatever size it claims.
_MAX_HEADER_BYTES = MIB
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class _BoundedReader:
    """A reader of decompressed bytes that fails past `max_offset`."""

    def __init__(self, stream: gzip.GzipFile) -> None:
        self._stream = stream
        self.max_offset = _MAX_HEADER_BYTES

    def read(self, size: int) -> bytes:
        if self._stream.tell() > MAX_UNPACKED_BYTES:
            raise ProviderFault(
                "too_large", f"Its archive exceeds the limit of {MAX_UNPACKED_BYTES // MIB} MiB unpacked."
            )
        if self._stream.tell() > self.max_offset:
            raise tarfile.ReadError(f"a header exceeds {_MAX_HEADER_BYTES:,} bytes")
        return self._stream.read1(size)


def read_archive(file: IO[bytes]) -> Snapshot:
    """Read the .tar.gz `file`, blocking. If it is corrupt or too large, return the files before the fault."""
    snapshot = Snapshot()
    try:
        with gzip.GzipFile(fileobj=file, mode="rb") as stream:
            _read_members(_BoundedReader(stream), snapshot)
    except ProviderFault as fault:
        snapshot.fault = fault
    except tarfile.TarError, OSError, EOFError, zlib.error, ValueError, RecursionError:
        snapshot.fault = ProviderFault("broken_archive", "Its archive is corrupt or truncated.")
    return snapshot


def _read_members(stream: _BoundedReader, snapshot: Snapshot) -> None:
    with tarfile.open(
        fileobj=cast(IO[bytes], stream), mode="r|", bufsize=16 * KIB, encoding="utf-8"
    ) as archive:
        # `git archive` names the commit in the global header.
        if _COMMIT.fullmatch(comment := archive.pax_headers.get("comment", "")):
            snapshot.commit = comment
        for count, member in enumerate(iter(archive.next, None)):
            if count > 2 * MAX_PATHS:
                raise ProviderFault(
                    "too_large", f"Its archive exceeds the limit of {2 * MAX_PATHS:,} entries."
                )
            # Even as a stream, tarfile remembers every member.
            archive.members.clear()  # type: ignore[attr-defined]
            stream.max_offset = member.offset_data + member.size + _MAX_HEADER_BYTES
            path = to_wire(member.name.encode(errors="surrogateescape")).partition("/")[2]
            is_plain = member.isfile() and not {"", ".", ".."} & set(path.split("/"))
            if (
                is_plain
                and snapshot.register_file(path, member.size)
                and (content := archive.extractfile(member))
            ):
                snapshot.texts[path] = content.read()
    # Only gzip's checksum, at the very end, shows that nothing was lost.
    while stream.read(64 * KIB):
        pass
