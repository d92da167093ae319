"""Keeps what one page has computed for the next, so that reading all pages takes linear time."""

import asyncio
from collections.abc import Callable, Hashable

_MAX_STATES = 4


class PageStates[T]:
    """The states of a few paginated reads, each under a key that includes the cursor of its next page.

    `on_discard` receives each state that expires, is evicted or is replaced.
    """

    def __init__(self, ttl_seconds: float, on_discard: Callable[[T], None] = lambda state: None) -> None:
        self._on_discard = on_discard
        self._ttl_seconds = ttl_seconds
        self._states: dict[Hashable, tuple[T, asyncio.TimerHandle]] = {}

    def take_state(self, key: Hashable) -> T | None:
        """Remove and return the state under `key`, or None if there is none or it has expired."""
        if key not in self._states:
            return None
        state, timer = self._states.pop(key)
        timer.cancel()
        return state

    def put_state(self, key: Hashable, state: T) -> None:
        self._discard_state(key)
        self._states[key] = (
            state,
            asyncio.get_running_loop().call_later(self._ttl_seconds, self._discard_state, key),
        )
        if len(self._states) > _MAX_STATES:
            self._discard_state(next(iter(self._states)))

    def _discard_state(self, key: Hashable) -> None:
        if (state := self.take_state(key)) is not None:
            self._on_discard(state)
