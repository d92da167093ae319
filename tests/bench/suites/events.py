"""A Thread of 100,000 events."""

from tests.bench.harness import OURS

EVENTS = 100_000


def run(bench):
    ours = bench.start().open(bench.create_directory())

    def replay_events():
        after = 0
        while after is not None:
            after = ours.call_in_thread("event/replay", after=after, limit=1000)["nextAfter"]

    for _ in range(EVENTS // 100):
        for _ in range(99):
            ours.send("thread/rename", threadId=ours.thread_id, title="Title")
        ours.call_in_thread("thread/rename", title="Title")
    bench.compare(f"{EVENTS:,} events: replay all", {OURS: replay_events}, rounds=2)
    bench.compare(
        f"{EVENTS:,} events: replay the last 30",
        {OURS: lambda: ours.call_in_thread("event/replay", after=EVENTS, limit=30)},
    )
    bench.compare(
        f"{EVENTS:,} events: add one", {OURS: lambda: ours.call_in_thread("thread/rename", title="Title")}
    )
    bench.report("resident memory", {OURS: ours.get_resident_megabytes()}, "MB", "150 MB")
