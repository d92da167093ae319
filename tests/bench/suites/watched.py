"""Status and diff after one edit in a watched workspace, beside plain git and git with its own caches."""

import itertools
import os
import shutil
import subprocess

from tests.bench.client import ContenderError
from tests.bench.harness import OURS
from tests.bench.repositories import STATUS


def run(bench):
    repo = bench.repository
    server = bench.start().open(repo.path)
    server.call_in_thread("workspace/watch")
    # The first edit would start the first checkpoint in the background, in the middle of a measurement.
    server.call_in_thread("checkpoint/create")
    clean_paths, edited = itertools.cycle(sorted(set(repo.files) - set(repo.changed))), []
    run_cached_git = _start_file_monitor(bench, repo)
    edits = {
        "a changed file": repo.edit_file,
        "a clean file": lambda: edited.append(repo.edit_file(next(clean_paths))),
    }
    for label, edit_file in edits.items():
        contenders = {
            OURS: lambda: server.call_in_thread("git/status"),
            "git status": lambda: repo.run_baseline_git(*STATUS),
            "with its caches": lambda: run_cached_git(*STATUS),
        }
        bench.compare(f"git/status after editing {label}", contenders, edit_file, target="4x git")
        contenders = {
            OURS: lambda: list(server.iter_pages("git/diff", limit=500)),
            "git diff HEAD": lambda: repo.run_baseline_git("diff", "HEAD"),
            "with its caches": lambda: run_cached_git("diff", "HEAD"),
        }
        bench.compare(f"git/diff, all, after editing {label}", contenders, edit_file, target="2x git")
    check = {OURS: lambda: server.call_in_thread("review/check")}
    bench.compare("review/check after editing a changed file", check, repo.edit_file)
    bench.report("resident memory", {OURS: server.get_resident_megabytes()}, "MB", "150 MB")
    repo.git("restore", "--", *edited)
    repo.refresh_index()


def _start_file_monitor(bench, repo):
    """Return a function that runs a recent git with its untracked cache and file monitor, on a copy of the index."""
    git = shutil.which(f"{os.environ.get('WORKBENCH_TEST_TOOLS')}/git-2.56.0/bin/git") or "git"
    env = bench.env | {"GIT_INDEX_FILE": str(shutil.copy2(repo / ".git/index", bench.create_directory()))}
    settings = ["core.fsmonitor=true", "core.untrackedCache=true", "status.showUntrackedFiles=all"]
    command = [git, *(word for setting in settings for word in ("-c", setting))]

    def run_git(*arguments):
        return subprocess.run([*command, *arguments], cwd=repo.path, env=env, capture_output=True).returncode

    def run_cached_git(*arguments):
        if start_status or run_git(*arguments):
            raise ContenderError("this git has no file monitor")

    start_status = run_git("fsmonitor--daemon", "start")
    bench.cleanup.callback(run_git, "fsmonitor--daemon", "stop")
    return run_cached_git
