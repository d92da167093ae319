"""The comparison of ten worktrees, and merging one, against the git commands that each stands for."""

from concurrent.futures import ThreadPoolExecutor

from tests.bench.harness import OURS
from tests.bench.repositories import STATUS, BenchRepo

WORKTREE_COUNT = 10
# Each worktree has this many files in a commit, and as many uncommitted.
CHANGED_COUNT = 10


def run(bench):
    repo, client = bench.repository, bench.start()
    client.open(repo.path)
    client.call(
        "project/update",
        projectId=client.project_id,
        settings={"testCommands": [{"id": "ok", "argv": ["true"]}]},
    )
    worktrees = dict(_create_worktree(client, repo) for _ in range(WORKTREE_COUNT))
    _measure_comparison(bench, client, worktrees)
    _measure_merge(bench, client, *next(iter(worktrees.items())))
    for thread_id in worktrees:
        client.call(
            "git/worktree/remove", threadId=thread_id, disposition="clean", force=True, deleteBranch=True
        )


def _create_worktree(client, repo):
    """Return the Thread id and checkout of a worktree with a commit, uncommitted edits and a test result."""
    created = client.call_in_thread("git/worktree/create", fork=True)
    worktree = BenchRepo(created["path"])
    worktree.prepare_changes(sorted(set(repo.files) - set(repo.changed)), 2 * CHANGED_COUNT)
    worktree.git("commit", "-qm", "Work", "--", *worktree.changed[:CHANGED_COUNT])
    client.call("test/run", threadId=created["thread"]["id"], commandId="ok")
    return created["thread"]["id"], worktree


def _measure_comparison(bench, client, worktrees):
    def compare_attempts():
        rows = client.call_in_thread("attempt/compare")["attempts"]
        assert [row["change"]["fileCount"] for row in rows] == [2 * CHANGED_COUNT] * WORKTREE_COUNT, rows

    def read_with_git(worktree):
        worktree.run_baseline_git(*STATUS)
        worktree.run_baseline_git("diff", "--numstat", "--merge-base", base)
        worktree.run_baseline_git("rev-list", "--left-right", "--count", f"{base}...HEAD")

    def compare_with_git():
        with ThreadPoolExecutor() as pool:
            list(pool.map(read_with_git, worktrees.values()))

    def edit_files():
        for worktree in worktrees.values():
            worktree.edit_file(worktree.changed[-1])

    base = bench.repository.git("rev-parse", "HEAD")
    label = f"compare {WORKTREE_COUNT} worktrees"
    bench.report(f"{label}, first call", {OURS: bench.measure_call(compare_attempts)}, "ms")
    contenders = {OURS: compare_attempts, "git status, diff, rev-list": compare_with_git}
    bench.compare(f"{label}, each edited", contenders, edit_files, rounds=5, target="1,000 ms")


def _measure_merge(bench, client, thread_id, worktree):
    repo = bench.repository
    worktree.git("commit", "-qam", "More work")
    branch = worktree.git("branch", "--show-current")
    repo.git("commit", "-qm", "Diverge", "--allow-empty")
    start = repo.git("rev-parse", "HEAD")

    def merge_with_git():
        worktree.run_baseline_git(*STATUS)
        repo.git("merge", "-q", "--no-edit", branch)

    def reset_project():
        repo.git("reset", "-q", "--keep", start)
        repo.refresh_index()

    contenders = {
        OURS: lambda: client.call("git/worktree/merge", threadId=thread_id),
        "git status, merge": merge_with_git,
    }
    bench.compare(f"merge {2 * CHANGED_COUNT} files", contenders, reset_project, rounds=7, target="2x")
    repo.git("reset", "-q", "--keep", f"{start}^")
