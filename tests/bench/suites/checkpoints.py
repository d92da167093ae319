"""The first checkpoint, one after an edit, what checkpoints store, and a Turn's diff."""

import contextlib
import os
import shutil
import sqlite3
import subprocess

from tests.bench.harness import OURS
from tests.bench.repositories import STATUS
from tests.support.server import get_workbench_command

EDITED = 10


def run(bench):
    repo, database = bench.repository, bench.create_directory() / "database.sqlite3"
    server = bench.start(database=database).open(repo.path)
    turns = []

    def start_turn():
        turns.append(
            server.call_in_thread("turn/start", prompt="Work", messageId=str(len(turns)))["turn"]["id"]
        )

    first = {
        OURS: bench.measure_call(start_turn),
        "git add -A into a new repository": _measure_git_baseline(bench, repo),
    }
    bench.report("first checkpoint", first, "ms")
    server.call_in_thread("turn/complete", turnId=turns[-1])
    size = sum((repo / name).lstat().st_size for name in repo.git("ls-files", "-z").split("\0")[:-1])
    bench.report(
        "stored by the first", {OURS: _get_store_size(database) / 1e6, "the files": size / 1e6}, "MB"
    )

    before = _get_store_size(database)
    for _ in range(20):
        start_turn()
        for _ in range(EDITED):
            repo.edit_file()
        server.call_in_thread("turn/complete", turnId=turns[-1])
    edited = sum((repo / name).stat().st_size for name in repo.changed) / len(repo.changed) * EDITED
    growth = {OURS: (_get_store_size(database) - before) / 20 / 1000, "the edited files": edited / 1000}
    bench.report("stored by each later Turn", growth, "kB", "only what changed")

    diffs = {
        OURS: lambda: list(server.iter_pages("git/diff", turnId=turns[-1], limit=500)),
        "git diff HEAD": lambda: repo.run_baseline_git("diff", "HEAD"),
    }
    bench.compare("git/diff of a Turn", diffs)

    command = [*get_workbench_command(), "--database", str(database), "run", "--", "true"]
    contenders = {
        OURS: lambda: subprocess.run(command, cwd=repo.path, env=bench.env, capture_output=True, check=True)
    }
    bench.compare(
        "workbench run -- true", contenders | {"git status": lambda: repo.run_baseline_git(*STATUS)}, rounds=5
    )
    _compare_watched_checkpoint(bench, repo, server)


def _compare_watched_checkpoint(bench, repo, server):
    """Compare with the usual snapshot: `git add -A` and `git write-tree` on a private index that is up to date."""
    index_path = shutil.copy2(repo / ".git/index", bench.create_directory())
    env = bench.env | {"GIT_INDEX_FILE": str(index_path)}

    def write_git_tree():
        for arguments in (["add", "-A"], ["write-tree"]):
            subprocess.run(["git", *arguments], cwd=repo.path, env=env, capture_output=True, check=True)

    contenders = {
        OURS: lambda: server.call_in_thread("checkpoint/create"),
        "git add -A, write-tree": write_git_tree,
    }
    bench.compare("checkpoint after one edit, not watched", contenders, before=repo.edit_file)
    server.call_in_thread("workspace/watch")
    target = "theirs 4x at 20,000 files, 20x at 200,000"
    bench.compare("checkpoint after one edit, watched", contenders, before=repo.edit_file, target=target)
    server.call_in_thread("workspace/unwatch")


def _measure_git_baseline(bench, repo):
    """Time the baseline: `git add -A` into a second repository."""
    git = ["git", f"--git-dir={bench.create_directory()}", f"--work-tree={repo.path}"]
    subprocess.run([*git, "init", "-q"], env=bench.env, check=True)
    return bench.measure_call(
        lambda: subprocess.run([*git, "add", "-A"], cwd=repo.path, env=bench.env, check=True)
    )


def _get_store_size(database):
    path = f"{database}-data/checkpoints/checkpoints.sqlite3"
    with contextlib.closing(sqlite3.connect(path)) as store:
        store.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return os.path.getsize(path)
