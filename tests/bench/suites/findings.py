"""`review/check` against a first `git/diff` of the same change, and its growth to 5,000 files."""

import itertools
import statistics

import psutil

from tests.bench.harness import OURS
from tests.support.repo import Repo

_FUNCTION_COUNT = 25
_SOURCE_FUNCTION = """\
def load_{name}(connection, limit={value}):
    rows = connection.fetch("{name}", limit=limit)
    if not rows:
        raise LookupError("No {name} is stored.")
    return [row.to_record() for row in rows if row.is_visible]


"""
_TEST_FUNCTION = """\
def test_load_{name}(connection):
    connection.insert("{name}", count=3)
    records = load_{name}(connection)
    assert len(records) == {value}
    assert records[0].name == "{name}"


"""


def _make_files(file_count, version):
    """Return files of which every third holds tests. Each version edits one function of each, and adds one.

    In every other test file the edit is more than a new literal, so the check must parse both versions.
    """
    files = {}
    for index in range(file_count):
        is_test = index % 3 == 0
        template = _TEST_FUNCTION if is_test else _SOURCE_FUNCTION
        edited_value = f"LIMIT_{version}" if version and index % 2 else 3 + version
        files[f"{'tests/test_' if is_test else 'src/'}module{index}.py"] = "".join(
            template.format(
                name=f"item{index}_{number}", value=edited_value if number == index % _FUNCTION_COUNT else 3
            )
            for number in range(_FUNCTION_COUNT + bool(version))
        )
    return files


def _measure_cpu_milliseconds(client, work):
    """Return the CPU time that the server and its git processes spend on `work()`."""
    process = psutil.Process(client.process.pid)
    start_seconds = sum(process.cpu_times()[:4])
    work()
    return (sum(process.cpu_times()[:4]) - start_seconds) * 1000


def _measure_change(bench, file_count, rounds):
    repo = Repo(bench.create_directory() / "repo")
    repo.commit(_make_files(file_count, 0))
    client = bench.start().open(repo.path)
    versions = itertools.count(1)

    def edit_files():
        for path, text in _make_files(file_count, next(versions)).items():
            repo.write(path, text)

    def check_change():
        assert client.call_in_thread("review/check")["counts"]["files"] == file_count

    def read_diff():
        list(client.iter_pages("git/diff", limit=500))

    label = f"check of {file_count:,} edited files"
    contenders = {OURS: check_change, "git/diff": read_diff}
    bench.compare(label, contenders, edit_files, rounds, target="3x git/diff")
    cpu_times = {name: [] for name in contenders}
    for _, (name, work) in itertools.product(range(max(rounds // 2, 1)), contenders.items()):
        edit_files()
        cpu_times[name].append(_measure_cpu_milliseconds(client, work))
    bench.report(f"{label}, CPU", {name: statistics.mean(times) for name, times in cpu_times.items()}, "ms")
    bench.compare(f"{label}, again", {OURS: check_change}, rounds=rounds)
    bench.report(f"{label}, memory", {OURS: client.get_resident_megabytes()}, "MB", "200 MB")
    return client, edit_files, read_diff


def run(bench):
    client, edit_files, read_diff = _measure_change(bench, 200, rounds=10)

    def start_check():
        edit_files()
        client.call_in_thread("review/check")
        edit_files()
        client.send("review/check", threadId=client.thread_id)

    bench.compare("git/diff while a check runs", {OURS: read_diff}, start_check, rounds=5)
    _measure_change(bench, 5000, rounds=1)
