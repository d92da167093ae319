"""The other forms of a review, its commands, start-up and memory. `methods` has the plain forms."""

import functools
import itertools
import os
import subprocess
import sys

from tests.bench.client import BenchClient
from tests.bench.harness import OURS
from tests.bench.repositories import STATUS
from tests.support.server import get_workbench_command

# The baseline: a minimal Python server for `file/read`.
READING_LOOP = """
import hashlib, json, sys
for line in sys.stdin.buffer:
    request, result = json.loads(line), {"capabilities": {"methods": []}}
    if path := request["params"].get("path"):
        data = open(path, "rb").read()
        result = {"content": data.decode(), "sha256": hashlib.sha256(data).hexdigest()}
    print(json.dumps({"id": request["id"], "result": result}), flush=True)
"""


def run(bench):
    repo = bench.repository
    servers = bench.start_servers(repo.path)
    ours, untrusted = servers[OURS], bench.start().open(repo.path, trusted=False)
    sample_path = repo.changed[len(repo.changed) // 2]
    git_diff = {"git diff HEAD": lambda: repo.run_baseline_git("diff", "HEAD")}
    git_status = {"git status": lambda: repo.run_baseline_git(*STATUS)}

    def compare_after_edit(label, contenders, **options):
        bench.compare(label, contenders, lambda: repo.edit_file(sample_path), **options)

    def make_contenders(method, **params):
        return {
            name: functools.partial(server.call_in_thread, method, **params)
            for name, server in servers.items()
        }

    def make_paging_contender(server, **params):
        return {OURS: lambda: list(server.iter_pages("git/diff", limit=500, **params))}

    _measure_cold_diff(bench, repo, servers)
    list(ours.iter_pages("git/status", limit=500))
    compare_after_edit(
        "git/diff, one path, after a status",
        make_contenders("git/diff", path=sample_path),
    )
    _measure_read(bench, repo, servers)
    # Our diff shows untracked files too, for which git needs a second command.
    with_untracked = {
        "that and git ls-files --others": lambda: (
            repo.run_baseline_git("diff", "HEAD"),
            repo.run_baseline_git("ls-files", "--others", "--exclude-standard"),
        )
    }
    contenders_with_baselines = (
        make_contenders("git/diff") | make_paging_contender(ours) | git_diff | with_untracked
    )
    compare_after_edit("git/diff, all", contenders_with_baselines, target="2x git diff HEAD")
    compare_after_edit("git/diff, all, untrusted", make_paging_contender(untrusted) | git_diff)
    compare_after_edit("git/diff, all, against a base", make_paging_contender(ours, base="HEAD") | git_diff)
    compare_after_edit(
        "git/status, untrusted", {OURS: lambda: untrusted.call_in_thread("git/status")} | git_status
    )
    compare_after_edit(
        "git/status, one path",
        {OURS: lambda: ours.call_in_thread("git/status", paths=[sample_path])} | git_status,
        target="0.5x a full git status",
    )
    resident = {name: server.get_resident_megabytes() for name, server in servers.items()}
    bench.report("resident memory, after all of the above", resident, "MB", "60 MB")
    for name, baseline in (("status", git_status), ("diff", git_diff)):
        command = [*get_workbench_command(), name]
        run_command = functools.partial(subprocess.check_output, command, cwd=repo.path, env=bench.env)
        compare_after_edit(f"workbench {name}", {OURS: run_command} | baseline, rounds=5)
    _measure_commit_diff(bench, repo, ours)
    _start_up(bench)


def _measure_cold_diff(bench, repo, servers):
    """Time each diff on a path that no earlier request has cached."""
    uncached_paths, edited = itertools.cycle(sorted(set(repo.files) - set(repo.changed))), []
    contenders = {
        name: lambda s=server: s.call_in_thread("git/diff", path=edited[-1])
        for name, server in servers.items()
    }
    bench.compare(
        "git/diff, one path, cold", contenders, lambda: edited.append(repo.edit_file(next(uncached_paths)))
    )
    repo.git("restore", "--", *edited)
    repo.refresh_index()


def _measure_read(bench, repo, servers):
    baseline = BenchClient([sys.executable, "-c", READING_LOOP], bench.env, repo.path)
    bench.cleanup.callback(baseline.close)
    contenders = {
        name: functools.partial(server.call_in_thread, "file/read", path="sample.txt")
        for name, server in (servers | {"a blocking loop": baseline}).items()
    }
    bench.compare(
        "file/read, 6 KB",
        contenders,
        lambda: repo.write("sample.txt", os.urandom(3000).hex()),
        300,
        "2x faster than a peer",
    )
    (repo / "sample.txt").unlink()


def _measure_commit_diff(bench, repo, ours):
    repo.git("commit", "-qam", "Work")
    contenders = {
        OURS: lambda: list(ours.iter_pages("git/diff", commit="HEAD", limit=500)),
        "git show": lambda: repo.run_baseline_git("show"),
    }
    bench.compare("git/diff, all of a commit", contenders)
    repo.git("reset", "-q", "HEAD^")


def _start_up(bench):
    started = []

    def start_server(name, database):
        started.append(bench.start(name, database))
        started[-1].call("project/list")

    def stop_servers():
        while started:
            started.pop().close()

    contenders = {
        name: functools.partial(start_server, name, bench.create_directory() / "database.sqlite3")
        for name in bench.commands
    }
    imports = [
        sys.executable,
        "-c",
        "import asyncio, sqlite3, os; from pydantic import BaseModel; os._exit(0)",
    ]
    contenders["imports"] = lambda: subprocess.run(imports, env=bench.env, check=True)
    bench.compare("start to the reply to project/list", contenders, stop_servers, 10, "2x the imports")
    resident = {}
    for name in bench.commands:
        contenders[name]()
        resident[name] = started[-1].get_resident_megabytes()
    bench.report("resident memory, after start", resident, "MB", "60 MB")
