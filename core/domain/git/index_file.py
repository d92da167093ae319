"""Builds minimal indexes (gitformat-index, version 3), which limit a git command to the given entries."""

import bisect
import hashlib
import struct
from array import array
from collections.abc import Collection, Mapping, Sequence
from mmap import mmap

from core.domain.states import IndexEntry

_HEADER = struct.Struct(">4sII")
_STAT_BYTES = 40
_EXTENDED = 0x4000
_INTENT_TO_ADD = 0x2000


def serialize_index(entries: Mapping[bytes, IndexEntry], object_format: str) -> bytes:
    """Return an index file with `entries`. The stat data is zero, so git compares the content of every file."""
    records = []
    for path, entry in sorted(entries.items()):
        length = min(len(path), 0xFFF)
        flags = (
            struct.pack(">HH", length | _EXTENDED, _INTENT_TO_ADD)
            if entry.intent_to_add
            else struct.pack(">H", length)
        )
        record = struct.pack(">24xI12x", entry.mode) + bytes.fromhex(entry.oid) + flags + path
        records.append(record + bytes(8 - len(record) % 8))
    return _join_records(records, object_format)


class IndexLayout:
    """The offsets of an index file's entries, by which a few of them are found in O(log n)."""

    def __init__(self, data: mmap, object_format: str) -> None:
        """Raise ValueError if the entries are not self-contained, as in version 4 or a split or sparse index."""
        self._object_format = object_format
        checksum_bytes = hashlib.new(object_format).digest_size
        self._flags_offset = _STAT_BYTES + checksum_bytes
        signature, version, entry_count = _HEADER.unpack_from(data)
        if signature != b"DIRC" or version not in (2, 3):
            raise ValueError(f"The index has version {version}.")
        # One more than there are entries: the last is the end of the last entry.
        self._offsets = array("Q", [offset := _HEADER.size])
        for _ in range(entry_count):
            offset += (self._locate_path(data, offset).stop - offset + 8) & ~7
            self._offsets.append(offset)
        while offset < len(data) - checksum_bytes:
            name, size = struct.unpack_from(">4sI", data, offset)
            # An extension that git may ignore starts with a capital letter.
            if not name[:1].isupper():
                raise ValueError(f"The index requires the extension {name!r}.")
            offset += 8 + size

    def extract_entries(self, data: mmap, files: Collection[bytes], directories: Collection[bytes]) -> bytes:
        """Return an index of the entries at `files` and below `directories`, with their stat data and flags."""

        def find_entry(path: bytes) -> int:
            return bisect.bisect_left(
                self._offsets,
                path,
                hi=len(self._offsets) - 1,
                key=lambda offset: data[self._locate_path(data, offset)],
            )

        # "0" follows "/", and a conflicted path has several entries.
        ranges = [
            *((path, path + b"\0") for path in files),
            *((path + b"/", path + b"0") for path in directories),
        ]
        numbers = {number for start, end in ranges for number in range(find_entry(start), find_entry(end))}
        records = [data[self._offsets[number] : self._offsets[number + 1]] for number in sorted(numbers)]
        return _join_records(records, self._object_format)

    def _locate_path(self, data: mmap, entry_offset: int) -> slice:
        flags_offset = entry_offset + self._flags_offset
        start = flags_offset + (4 if data[flags_offset] << 8 & _EXTENDED else 2)
        if (end := data.find(b"\0", start)) < 0:
            raise ValueError(f"The index entry at offset {entry_offset} has no end.")
        return slice(start, end)


def _join_records(records: Sequence[bytes], object_format: str) -> bytes:
    data = b"".join([_HEADER.pack(b"DIRC", 3, len(records)), *records])
    return data + hashlib.new(object_format, data).digest()


def hash_empty_object(kind: str, object_format: str) -> str:
    """Return the object id of the empty blob or tree, as `kind` selects."""
    return hashlib.new(object_format, f"{kind} 0\0".encode()).hexdigest()
