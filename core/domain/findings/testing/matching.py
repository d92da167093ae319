"""Finds where each removed function went: under its name elsewhere, or under another name."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.domain.findings.testing.model import Function
from core.domain.findings.testing.summaries import DeferredFile, FileSummary, map_old_line

_MIN_SIMILARITY = 0.7
# For a function whose declaration is edited in the same position.
_MIN_SIMILARITY_IN_POSITION = 0.35
# Each added function is compared with at most this many removed ones for each key, which keeps the time linear.
_MAX_CANDIDATES = 50


class Matching(NamedTuple):
    """`pairs` holds (old, new). `new_test_count` counts the added tests without a counterpart."""

    pairs: list[tuple[Function, Function]]
    removed: list[Function]
    new_test_count: int


def iter_added_functions(summary: FileSummary) -> Iterator[Function]:
    yield from _read_deferred_file(summary.deferred) if summary.deferred else summary.added


@functools.lru_cache(64)
def _read_deferred_file(file: DeferredFile) -> list[Function]:
    return file.read_changed_functions()


def match_functions(summaries: Sequence[FileSummary]) -> Matching:
    removed = [function for summary in summaries for function in summary.removed]
    if not removed:
        return Matching([], [], 0)
    edits_by_path = {summary.path: summary.edits for summary in summaries}
    indexes_by_key: defaultdict[object, list[int]] = defaultdict(list)
    for index, function in enumerate(removed):
        for key in _list_keys(function, map_old_line(edits_by_path[function.path], function.line).start):
            indexes_by_key[key].append(index)
    candidates: list[tuple[float, int, Function]] = []
    added_test_count = 0
    for summary in summaries:
        for added in iter_added_functions(summary):
            added_test_count += added.is_test
            keys = _list_keys(added, added.line)
            indexes = {index for key in keys for index in indexes_by_key.get(key, ())[:_MAX_CANDIDATES]}
            hashes = set(added.token_hashes)
            scores = ((_score_match(removed[index], added, hashes, summary), index) for index in indexes)
            candidates += ((score, index, added) for score, index in sorted(scores)[-5:] if score)
    pairs: dict[int, Function] = {}
    taken_ids = set()
    for _, index, added in sorted(candidates, key=lambda candidate: (-candidate[0], candidate[1])):
        if index not in pairs and id(added) not in taken_ids:
            pairs[index] = added
            taken_ids.add(id(added))
    paired_test_count = sum(function.is_test for function in pairs.values())
    return Matching(
        [(removed[index], added) for index, added in pairs.items()],
        [function for index, function in enumerate(removed) if index not in pairs],
        added_test_count - paired_test_count,
    )


def _list_keys(function: Function, new_line: int) -> tuple[object, ...]:
    """Return the keys under which `function` meets its candidates: name, body, position, file, and any."""
    return function.name, function.token_hashes.tobytes(), (function.path, new_line), (function.path,), None


def _score_match(old: Function, new: Function, new_hashes: set[int], summary: FileSummary) -> float:
    """Return how likely `new` is `old`, or 0. The base is the Jaccard similarity of their tokens."""
    shared_count = len(new_hashes.intersection(old.token_hashes))
    similarity = shared_count / max(len(new_hashes) + len(old.token_hashes) - shared_count, 1)
    bonus = 0.1 * (old.path == new.path) + 0.2 * (old.is_test == new.is_test)
    if old.name == new.name and (similarity >= _MIN_SIMILARITY_IN_POSITION / 2 or old.path == new.path):
        return 1 + similarity + bonus
    is_in_position = old.path == new.path and new.line in map_old_line(summary.edits, old.line)
    if similarity >= (_MIN_SIMILARITY_IN_POSITION if is_in_position else _MIN_SIMILARITY):
        return similarity + bonus + 0.1 * is_in_position
    return 0
