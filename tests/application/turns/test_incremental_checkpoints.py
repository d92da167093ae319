"""A checkpoint that relies on file events must equal one from a full scan."""

import asyncio
import contextlib
import os
import random
import shutil
import sys

import pytest

from core.adapters.checkpoints.object_cache import ObjectCache
from core.adapters.checkpoints.scanner import WorkspaceScanner
from core.adapters.checkpoints.store import CheckpointStore
from core.adapters.locks import FileLocks
from core.application.files.watchers import WatcherRegistry
from core.application.turns.recorder import CheckpointRecorder
from core.domain.checkpoint import decode_entry
from tests.support.random_operations import apply_random_operation
from tests.support.repo import Repo

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only inotify can be drained.")


class Recorder:
    """Captures `root` into a store of its own."""

    def __init__(self, directory, root):
        directory.mkdir(exist_ok=True)
        self.root, self.store = root, CheckpointStore(directory / "store")
        self.watchers = WatcherRegistry(directory)
        scanner = WorkspaceScanner(ObjectCache(directory / "cache", self.store).create_runner, [])
        self._recorder = CheckpointRecorder(
            self.store, FileLocks(directory / "locks"), scanner, self.watchers
        )

    async def capture_state(self):
        """Capture the workspace, and return the stored entries and the ignored files."""
        capture = await self._recorder.capture_workspace(self.root, True, "boundary", best_effort=False)
        await self._recorder.commit_capture(capture)
        self.listed_directories = None if capture.scan.replaced is None else sorted(capture.scan.replaced)
        rows = self.store.database.run_query("SELECT folder, name, entry FROM files")
        entries = {directory + name: decode_entry(entry) for directory, name, entry in rows}
        return {
            path: entry.kind if entry.kind == "directory" else entry for path, entry in entries.items()
        }, (capture.ignored_files)


@contextlib.asynccontextmanager
async def compare_with_full_scan(tmp_path, repo):
    """Yield a function that asserts equality, and returns the directories listed, or None for a full scan."""
    watched, unwatched = (Recorder(tmp_path / name, bytes(repo.path)) for name in ("watched", "unwatched"))

    async def check_capture(description=""):
        assert await watched.capture_state() == await unwatched.capture_state(), description
        return watched.listed_directories

    with contextlib.closing(watched.store), contextlib.closing(unwatched.store):
        async with watched.watchers.subscribe_to_changes(watched.root, lambda changes: None):
            assert await check_capture() is None
            yield check_capture


@pytest.mark.parametrize("seed", range(2 * int(os.environ.get("WORKBENCH_TEST_SCALE", "1"))))
def test_random_operations_give_the_result_of_a_full_scan(tmp_path, repo, seed):
    async def run_operations():
        generator, history, incremental_count = random.Random(seed), [], 0
        repo.commit({".gitignore": "*.log\nbuild/\n", "a/b/c": "one\n"})
        async with compare_with_full_scan(tmp_path, repo) as check_capture:
            for _ in range(30):
                history.append(
                    [apply_random_operation(repo, generator) for _ in range(generator.randint(1, 5))]
                )
                incremental_count += await check_capture(history[-2:]) is not None
        assert incremental_count > 5

    asyncio.run(run_operations())


def test_one_edit_lists_one_directory_also_in_a_nested_repository(tmp_path, repo):
    async def edit_files():
        repo.commit({"a/file": "one\n", "b/c/file": "one\n"})
        Repo(repo / "nested").commit({"file": "one\n", "d/file": "one\n"})
        async with compare_with_full_scan(tmp_path, repo) as check_capture:
            for directory in ("b/c/", "nested/", "nested/d/"):
                # A file that was written within a clock tick of its capture is examined once more.
                while await check_capture() != []:
                    pass
                repo.write(f"{directory}file", "two\n")
                assert await check_capture() == [directory]

    asyncio.run(edit_files())


def test_changes_without_an_event_are_captured(tmp_path, repo):
    async def edit_files():
        repo.commit({".gitignore": "data/\n", "a/file": "one\n", "b/file": "one\n", "c/file": "one\n"})
        os.link(repo / "a/file", tmp_path / "outside")
        repo.write("data/rows", "one\n")
        async with compare_with_full_scan(tmp_path, repo) as check_capture:
            for path in (tmp_path / "outside", repo / "data/rows", repo / "data/new"):
                path.write_text("two\n")
                assert await check_capture(path) is not None
            os.link(repo / "b/file", repo / "c/link")
            repo.write("c/link", "two\n")
            await check_capture()
            repo.path.rename(tmp_path / "moved")
            shutil.copytree(tmp_path / "moved", repo.path)
            assert await check_capture() is None

    asyncio.run(edit_files())


def test_an_overflow_causes_one_full_scan(tmp_path, repo):
    async def overflow_queue():
        paths = [repo.write(name, "one\n") for name in ("a", "b", "c/file")]
        async with compare_with_full_scan(tmp_path, repo) as check_capture:
            with open("/proc/sys/fs/inotify/max_queued_events") as file:
                for number in range(int(file.read()) + 1):
                    os.utime(paths[number % 2])
            paths[2].write_text("two\n")
            assert await check_capture() is None
            assert await check_capture() is not None

    asyncio.run(overflow_queue())


@pytest.mark.parametrize(
    ("setting", "value"), [("watch_set._MAX_DIRECTORIES", 1), ("inotify._LOCAL_FILE_SYSTEMS", frozenset())]
)
def test_the_watch_limit_and_a_remote_file_system_cause_full_scans(
    tmp_path, repo, monkeypatch, setting, value
):
    async def edit_file():
        repo.write("a/file", "one\n")
        async with compare_with_full_scan(tmp_path, repo) as check_capture:
            repo.write("a/file", "two\n")
            assert await check_capture() is None

    monkeypatch.setattr(f"core.adapters.watching.{setting}", value)
    asyncio.run(edit_file())


def test_a_capture_by_another_server_causes_a_full_scan(tmp_path, repo):
    async def capture_in_both():
        async with compare_with_full_scan(tmp_path, repo) as check_capture:
            other = Recorder(tmp_path / "watched", bytes(repo.path))
            with contextlib.closing(other.store):
                await other.capture_state()
            assert await check_capture() is None

    asyncio.run(capture_in_both())
