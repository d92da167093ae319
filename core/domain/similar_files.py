"""Pairs deleted and added files by similarity in linear time, where git's quadratic search would take too long.

Each file is reduced to a bottom-k sketch of its lines. An added file is compared only with the deleted files
that share a rare key with it: a line of the sketch, the inode, or the end of the path.
"""

import heapq
import os
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence

from core.domain.checkpoint import CheckpointEntry, Step

_SKETCH_SIZE = 64
_MAX_FILES_PER_KEY = 8
_MIN_SIMILARITY = 0.5


def find_similar_moves(
    deleted: Sequence[Step], added: Sequence[Step], read_content: Callable[[str], bytes]
) -> dict[bytes, bytes]:
    """Return the old path of each added file that resembles a deleted one. `read_content` takes an oid."""

    def compute_sketch(entry: CheckpointEntry) -> list[int]:
        lines = set(read_content(entry.oid).splitlines())
        return heapq.nsmallest(_SKETCH_SIZE, map(zlib.crc32, lines))

    sketches = {step.path: compute_sketch(step.before) for step in deleted if step.before}
    origins_by_key: dict[Hashable, list[bytes]] = defaultdict(list)
    for step in deleted:
        for key in (*sketches[step.path], *_list_name_keys(step.path, step.before)):
            origins_by_key[key].append(step.path)
    pairs = []
    for step in added:
        sketch = compute_sketch(step.after) if step.after else []
        votes = Counter(
            origin
            for key in (*sketch, *_list_name_keys(step.path, step.after))
            if len(origins := origins_by_key.get(key, [])) <= _MAX_FILES_PER_KEY
            for origin in origins
        )
        for origin, vote_count in votes.most_common(_MAX_FILES_PER_KEY):
            similarity = len(set(sketch).intersection(sketches[origin])) / max(
                len(sketch), len(sketches[origin])
            )
            if similarity >= _MIN_SIMILARITY:
                pairs.append((similarity, vote_count, step.path, origin))
    moves = {}
    for _, _, path, origin in sorted(pairs, reverse=True):
        if path not in moves and origin in sketches:
            del sketches[origin]
            moves[path] = origin
    return moves


def _list_name_keys(path: bytes, entry: CheckpointEntry | None) -> list[Hashable]:
    parts = os.path.splitext(path)[0].split(b"/")
    return [entry and entry.inode, *(tuple(parts[index:]) for index in range(len(parts)))]
