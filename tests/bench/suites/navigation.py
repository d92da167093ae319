"""Finding files, searching text, watching, and moving or deleting a directory."""

import functools
import itertools
import random
import statistics
import time

import psutil

from tests.bench.harness import OURS

IDLE_SECONDS = 10


def run(bench):
    repo = bench.repository
    server = bench.start().open(repo.path)
    _measure_grep(bench, repo, server)
    _measure_find(bench, repo, server)
    _measure_watch(bench, repo)
    _measure_move_and_delete(bench)


def _measure_grep(bench, repo, server):
    def compare_grep(label, query, *options, **params):
        contenders = {
            OURS: lambda: list(server.iter_pages("file/grep", query=query, limit=10_000, **params)),
            "git grep": lambda: repo.run_baseline_git(
                "grep", "--untracked", "-I", "-n", *options, "-e", query
            ),
        }
        count = sum(len(page["matches"]) for page in contenders[OURS]())
        bench.compare(f"file/grep, {label}, {count:,} lines", contenders, repo.edit_file)

    compare_grep("text", "edited = ", "-F", caseSensitive=True)
    compare_grep("any case", "EDITED = ", "-Fi")
    compare_grep("regex", r"edited = \d+0\b", "-Pi", regex=True)
    compare_grep("common word", "function" if bench.options.repository else "token(", "-Fi")
    bench.compare(
        "file/grep, first page of a common word",
        {OURS: lambda: server.call_in_thread("file/grep", query="e")},
    )


def _measure_find(bench, repo, server):
    """Query names, abbreviations, whole paths and non-matches, one keystroke at a time."""
    bench.report(
        "file/find, first request",
        {OURS: bench.measure_call(lambda: server.call_in_thread("file/find", query=""))},
        "ms",
    )
    # Model the user's pause between opening the finder and typing.
    time.sleep(2)
    times = []
    for path in random.Random(2).sample(repo.files, min(10, len(repo.files))):
        for typed in (path.rpartition("/")[2], path[::4], path, path[:6] + "qzq"):
            repo.edit_file()
            for length in range(1, len(typed) + 1):
                times.append(
                    bench.measure_call(
                        functools.partial(server.call_in_thread, "file/find", query=typed[:length])
                    )
                )
    bench.report("file/find, a keystroke, median", {OURS: statistics.median(times)}, "ms", "10 ms")
    bench.report(
        "file/find, a keystroke, 95th percentile", {OURS: statistics.quantiles(times, n=20)[-1]}, "ms"
    )
    numbers = itertools.count()

    def replace_file():
        repo.write(f"found_{(number := next(numbers)) + 1}", "")
        (repo / f"found_{number}").unlink(missing_ok=True)

    bench.compare(
        "file/find, after a new file",
        {OURS: lambda: server.call_in_thread("file/find", query="found_")},
        replace_file,
    )
    (repo / f"found_{next(numbers)}").unlink()
    server.close()


def _measure_watch(bench, repo):
    server = bench.start().open(repo.path)
    server.call_in_thread("workspace/watch")

    def edit_and_wait():
        name = repo.edit_file()
        while name not in server.read()["params"]["paths"]:
            pass
        return name

    contenders = {
        "outside edit to workspace.changed": edit_and_wait,
        "outside edit to its new diff": lambda: server.call_in_thread(
            "git/diff", paths=[edit_and_wait()], limit=500
        ),
    }
    for label, contender in contenders.items():
        bench.compare(label, {OURS: contender}, lambda: time.sleep(0.1), 20, "on screen in 150 ms")
    process = psutil.Process(server.process.pid)
    process.cpu_percent()
    time.sleep(IDLE_SECONDS)
    bench.report("idle CPU while watching", {OURS: process.cpu_percent()}, "%", "0.5%")


def _measure_move_and_delete(bench):
    directory = bench.create_directory()
    for number in range(2000):
        (directory / f"old/{number // 50}").mkdir(parents=True, exist_ok=True)
        (directory / f"old/{number // 50}/{number}.txt").write_text(f"{number}\n" * 200)
    server = bench.start().open(directory)

    def apply_and_undo(method, **params):
        revision = server.call_in_thread("file/list", depth=1)["entries"][0]["revision"]
        result = server.call_in_thread(method, path="old", expectedRevision=revision, **params)
        server.call_in_thread("undo/apply", undoId=result["undoId"])

    bench.compare(
        "file/move and undo, 2,000 files", {OURS: lambda: apply_and_undo("file/move", newPath="new")}
    )
    bench.compare(
        "file/delete and undo, 2,000 files", {OURS: lambda: apply_and_undo("file/delete")}, rounds=3
    )
