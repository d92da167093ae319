"""Asyncio helpers for cancellation shielding and structured concurrency."""

import asyncio
from collections.abc import Coroutine, Iterable
from typing import Any


async def run_shielded[T](coroutine: Coroutine[Any, Any, T]) -> T:
    """Run `coroutine` to completion and return its result. Discard any cancellation of the caller."""
    task = asyncio.create_task(coroutine)
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            if caller := asyncio.current_task():
                caller.uncancel()
    return task.result()


async def gather_all[T](coroutines: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Run `coroutines` concurrently and return their results in order.

    The first failure cancels the others and is raised as it is, not in an ExceptionGroup as by `TaskGroup`.
    No task outlives the call.
    """
    tasks = list(map(asyncio.create_task, coroutines))
    try:
        if tasks:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
        # If a task is still running, another has failed, and `result` raises its exception.
        return [task.result() for task in tasks if task.done()]
    except BaseException:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise


async def gather_pair[T, U](first: Coroutine[Any, Any, T], second: Coroutine[Any, Any, U]) -> tuple[T, U]:
    """Run two coroutines like `gather_all`, preserving the type of each result."""
    results: list[Any] = await gather_all([first, second])
    return results[0], results[1]
