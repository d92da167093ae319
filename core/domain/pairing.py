"""Pairs the items of two versions of a list."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable


def pair_by_key[T](
    items: Iterable[T], candidates: Iterable[T], get_key: Callable[[T], object]
) -> tuple[list[tuple[T, T]], list[T], list[T]]:
    """Pair each of `items` with the first free one of `candidates` that has its key, in linear time.

    Return the (item, candidate) pairs, the unpaired items, and the unpaired candidates grouped by key.
    """
    queues: defaultdict[object, deque[T]] = defaultdict(deque)
    for candidate in candidates:
        queues[get_key(candidate)].append(candidate)
    pairs, unpaired_items = [], []
    for item in items:
        if queue := queues.get(get_key(item)):
            pairs.append((item, queue.popleft()))
        else:
            unpaired_items.append(item)
    return pairs, unpaired_items, [candidate for queue in queues.values() for candidate in queue]
