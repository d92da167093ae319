"""Switching, updating and merging, against the git commands that they stand for."""

from tests.bench.harness import OURS
from tests.bench.repositories import BenchRepo

OWN_COMMIT_COUNT = 3


def run(bench):
    source, path = bench.repository, bench.create_directory() / "repo"
    source.git("clone", "-q", ".", path)
    project = BenchRepo(path).prepare_changes(source.files, 0)
    start = project.git("rev-parse", "HEAD")
    project.git("switch", "-qC", "main")
    project.git("branch", "old")
    client = bench.start().open(path)
    created = client.call_in_thread("git/worktree/create", fork=True)
    worktree, thread = BenchRepo(created["path"]), {"threadId": created["thread"]["id"]}
    worktree.prepare_changes(source.files, 0)
    for name in source.changed:
        project.edit_file(name)
    project.git("commit", "-qam", "Upstream")
    *own_files, dirty_file = sorted(set(source.files) - set(source.changed))[: OWN_COMMIT_COUNT + 1]
    for name in own_files:
        worktree.git("commit", "-qm", "Work", worktree.edit_file(name))
    main, tip = project.git("rev-parse", "HEAD"), worktree.git("rev-parse", "HEAD")

    def reset_checkout(repo, commit, edited=None):
        repo.git("reset", "-q", "--hard", commit)
        repo.refresh_index()
        if edited:
            repo.edit_file(edited)

    def compare_with_git(label, request, repo, arguments, before):
        contenders = {OURS: request, "git": lambda: repo.run_baseline_git(*arguments)}
        bench.compare(label, contenders, before, rounds=7, target="2x")

    def switch_to_main():
        project.git("switch", "-q", "main")
        project.refresh_index()

    compare_with_git(
        "git/switch",
        lambda: client.call_in_thread("git/switch", branch="old"),
        project,
        ["switch", "old"],
        switch_to_main,
    )
    assert project.git("rev-parse", "HEAD") == start
    switch_to_main()
    for strategy in ("merge", "rebase"):
        for edited in (None, dirty_file):
            compare_with_git(
                f"git/worktree/update: {strategy}{', an uncommitted edit' if edited else ''}",
                lambda strategy=strategy: client.call("git/worktree/update", strategy=strategy, **thread),
                worktree,
                [strategy, "--autostash", "main"],
                lambda edited=edited: reset_checkout(worktree, tip, edited),
            )
    reset_checkout(worktree, tip)
    compare_with_git(
        "git/worktree/merge",
        lambda: client.call("git/worktree/merge", **thread),
        project,
        ["merge", "--no-edit", tip],
        lambda: reset_checkout(project, main),
    )
