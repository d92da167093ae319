"""Test runs: what `test/run` adds to the runner's own time."""

import contextlib
import statistics
import time

from tests.bench.harness import OURS
from tests.support.projects import add_environment
from tests.support.repo import Repo


def add_tests(repo, count):
    add_environment(repo)
    repo.write(".gitignore", "__pycache__\n")
    repo.write("pytest.ini", "[pytest]\ntestpaths = test_all.py\n")
    repo.write("test_all.py", "".join(f"def test_{number}():\n    pass\n" for number in range(count)))


def measure_overhead(client):
    """Return the duration of `test/run` minus that of the runner's process, in milliseconds."""
    start_time = time.perf_counter()
    result = client.call_in_thread("test/run", commandId="pytest")
    assert result["exitCode"] == 0, result["stdout"]
    return (time.perf_counter() - start_time) * 1000 - result["durationMs"]


def report_overhead(bench, label, repo):
    later, firsts, discovered = [], [], []
    for _ in range(max(1, round(5 * bench.options.effort))):
        with contextlib.closing(bench.start().open(repo.path)) as client:
            firsts.append(measure_overhead(client))
            later.append(measure_overhead(client))
        with contextlib.closing(bench.start().open(repo.path)) as client:
            client.call_in_thread("test/discover")
            discovered.append(measure_overhead(client))
    for row, times in {
        f"test/run adds, {label}": later,
        "  on a server's first run": firsts,
        "  on its first, after test/discover": discovered,
    }.items():
        bench.report(row, {OURS: statistics.median(times)}, "ms", "under 30 ms")


def run(bench):
    for count in (10, 1000):
        add_tests(small := Repo(bench.create_directory()), count)
        small.commit()
        report_overhead(bench, f"{count:,} tests", small)
    add_tests(large := bench.repository, 10)
    report_overhead(bench, "large repository", large)
    large.git("clean", "-ffdxq")
    for name in (".gitignore", "pytest.ini"):
        large.git("checkout", "-q", "--", name, check=False)
