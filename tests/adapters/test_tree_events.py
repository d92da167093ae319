"""The source that macOS uses. watchfiles gives the same events on every system."""

import asyncio

from core.adapters.watching.recursive_source import RecursiveEventSource


def test_only_entries_of_added_directories_are_delivered(tmp_path):
    root = tmp_path.resolve()
    for name in ("added", "skipped"):
        (root / name).mkdir()

    async def collect_events():
        events = asyncio.Queue()
        source = RecursiveEventSource(lambda *event: events.put_nowait(event))
        for directory in (root, root / "added"):
            source.add_watch(bytes(directory), -1)
        for name in ("skipped", "added"):
            (root / name / "x").touch()
        seen = []
        while (bytes(root / "added/x"), True) not in seen:
            seen.append(await asyncio.wait_for(events.get(), 30))
        source.close()
        return seen + [events.get_nowait() for _ in range(events.qsize())]

    assert bytes(root / "skipped/x") not in dict(asyncio.run(collect_events()))
