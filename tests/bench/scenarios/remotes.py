"""Fetching, pulling, pushing and pull requests, against a remote on this machine."""

import tempfile
from pathlib import Path

from tests.bench.scenarios import register_scenario
from tests.fakes.git_host import GitHost


@register_scenario(
    "git/syncStatus",
    "git/fetch",
    "git/pull",
    "git/push",
    "pullRequest/draft",
    "pullRequest/create",
    "pullRequest/read",
)
def measure_remotes(context):
    """Push one empty commit. `gh` has no login for the host, so the times exclude its requests."""
    repo = context.repo
    branch = repo.git("branch", "--show-current")
    with tempfile.TemporaryDirectory() as directory, GitHost(Path(directory)) as host:
        objects_directory = repo.git("rev-parse", "--path-format=absolute", "--git-path", "objects")
        host.bare.write("objects/info/alternates", objects_directory)
        if (repo / ".git/shallow").exists():
            host.bare.write("shallow", repo.read(".git/shallow"))
        host.bare.git("update-ref", "refs/heads/main", repo.git("rev-parse", "HEAD"))
        repo.git("remote", "add", "bench", host.clone_url)
        repo.git("switch", "-qc", "bench-pushed")
        try:
            repo.git("config", "branch.bench-pushed.remote", "bench")
            repo.git("update-ref", "HEAD", repo.git("commit-tree", "-p", "HEAD", "-m", "Work", "HEAD^{tree}"))
            context.call_timed("git/fetch")
            for method in ("git/push", "git/pull", "git/syncStatus", "pullRequest/read"):
                context.call_timed(method)
            context.call_timed("pullRequest/draft", base="bench/main")
            context.call_timed("pullRequest/create", base="bench/main", title="Work")
        finally:
            repo.git("switch", "-q", branch)
            repo.git("branch", "-qD", "bench-pushed")
            repo.git("remote", "remove", "bench")
