"""Switching branches, updating a worktree, and ending an operation."""

from tests.bench.scenarios import register_scenario
from tests.support.repo import Repo
from tests.support.server import wait_until


@register_scenario("git/switch", "git/worktree/update", "git/continue", "git/abort")
def measure_branches(context):
    """Use a worktree of a separate Thread, so that the other scenarios keep their branch."""
    thread = {"threadId": context.call("thread/start", title="Aside")["thread"]["id"]}
    created = context.call("git/worktree/create", **thread)
    worktree = Repo(created["path"])
    tip = worktree.git("rev-parse", "HEAD")
    for method in ("git/abort", "git/continue"):
        worktree.git("add", worktree.write("bench-merged.txt", method))
        side = worktree.git("commit-tree", "-p", "HEAD", "-m", "Side", worktree.git("write-tree"))
        worktree.git("reset", "-q", "--hard")
        worktree.git("merge", "-q", "--no-ff", "--no-commit", side)
        context.call_timed(method, **thread)
    worktree.git("reset", "-q", "--hard", tip)
    context.call_timed("git/worktree/update", **thread)
    undo_id = context.call_timed("git/switch", branch="bench-switched", create=True, **thread)["undoId"]
    context.call("undo/apply", undoId=undo_id, **thread)
    context.call("git/worktree/remove", disposition="clean", deleteBranch=True, force=True, **thread)
    wait_until(lambda: not any(worktree.path.parent.glob("*.removing")), 600)
