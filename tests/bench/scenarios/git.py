"""Reviewing, changing the index, history and worktrees."""

from tests.bench.scenarios import register_scenario
from tests.support.repo import Repo
from tests.support.server import wait_until

BULK_FILES = 200


def _get_revision_params(context, path, scope="all"):
    """Return the `path` and `expectedRevision` params for the current diff of `path`."""
    file = context.call("git/diff", path=path, scope=scope)["files"][0]
    return {"path": path, "expectedRevision": file["revision"]}


@register_scenario("git/status")
def measure_status(context):
    """Request one page. A peer has no pagination and returns every entry."""
    context.repo.edit_file()
    context.call_timed("git/status", **{} if context.entry_point.is_peer else {"limit": 500})


@register_scenario("git/diff")
def measure_diff(context):
    """Request the first page, of up to 500 files. A peer and git return every file."""
    context.repo.edit_file()
    context.call_timed("git/diff", **{} if context.entry_point.is_peer else {"limit": 500})


@register_scenario("git/patch")
def measure_patch(context):
    context.repo.edit_file()
    context.call_timed("git/patch")


@register_scenario("git/log", "git/show", "git/refs")
def measure_history(context):
    context.call_timed("git/log")
    context.call_timed("git/show", path=context.repo.edit_file())
    context.call_timed("git/refs")


@register_scenario("git/discard")
def measure_discard(context):
    path = context.repo.edit_file()
    context.call_timed("git/discard", **_get_revision_params(context, path))
    context.repo.edit_file(path)


@register_scenario("git/stage", "git/unstage")
def measure_staging(context):
    path = context.repo.edit_file()
    context.call_timed("git/stage", **_get_revision_params(context, path, "working"))
    context.call_timed("git/unstage", **_get_revision_params(context, path, "staged"))


@register_scenario("git/bulk")
def measure_bulk(context):
    page = context.call("git/diff", scope="working", limit=BULK_FILES)
    files = [{"path": file["path"], "expectedRevision": file["revision"]} for file in page["files"]]
    context.call_timed("git/bulk", action="stage", files=files)
    context.repo.git("reset", "-q")


@register_scenario("git/commitMessage")
def measure_commit_message(context):
    context.call_timed("git/commitMessage")


@register_scenario("review/analyze")
def measure_analysis(context):
    context.repo.edit_file()
    context.call_timed("review/analyze")


@register_scenario("review/locate")
def measure_locate(context):
    anchor = {"line": 1, "text": "}", "above": ["a", "b", "c"], "below": ["d", "e", "f"]}
    candidates = [anchor | {"line": line} for line in range(1, 201)]
    context.call_timed("review/locate", anchor=anchor, candidates=candidates)


@register_scenario("git/commit")
def measure_commit(context):
    context.repo.git("add", "--", context.repo.edit_file())
    context.call_timed("git/commit", message="Work")
    context.repo.git("reset", "-q", "HEAD^")


@register_scenario("git/conflicts", "git/resolve")
def measure_resolve(context):
    repo, path = context.repo, context.repo.edit_file()
    mode, _, ours = repo.git("ls-tree", "HEAD", "--", path).split()[:3]
    theirs = repo.git("hash-object", "-w", "--", path)
    entries = [f"0 {'0' * len(ours)} 0", f"{mode} {ours} 2", f"{mode} {theirs} 3"]
    conflict = "".join(f"{entry}\t{path}\0" for entry in entries)
    repo.git("update-index", "-z", "--index-info", input=conflict.encode())
    context.call_timed("git/conflicts", path=path)
    context.call_timed("git/resolve", side="ours", **_get_revision_params(context, path))
    repo.edit_file(path)


@register_scenario(
    "review/mark", "comment/add", "comment/update", "comment/list", "review/export", "comment/delete"
)
def measure_review(context):
    path = context.repo.edit_file()
    context.call_timed("review/mark", path=path, fingerprint="0" * 64)
    comment_id = context.call_timed("comment/add", path=path, line=1, body="Why?")["comment"]["id"]
    context.call_timed("comment/update", commentId=comment_id, body="Why not?")
    context.call_timed("comment/list")
    context.call_timed("review/export")
    context.call_timed("comment/delete", commentId=comment_id)


@register_scenario("git/worktree/create", "git/worktree/merge", "git/worktree/remove")
def measure_worktrees(context):
    """Use a separate Thread, so that a failure does not leave other scenarios in a worktree."""
    thread = {"threadId": context.call("thread/start", title="Aside")["thread"]["id"]}
    worktree = Repo(context.call_timed("git/worktree/create", **thread)["path"])
    if merges := context.entry_point.supports_method("git/worktree/merge"):
        worktree.git("add", worktree.write("bench-merged.txt", "Work\n"))
        worktree.git("commit", "-qm", "Work")
        context.call_timed("git/worktree/merge", **thread)
    context.call_timed("git/worktree/remove", disposition="clean", deleteBranch=True, **thread)
    # Our server deletes the files after its reply, and the next contender must not pay for that.
    wait_until(lambda: not any(worktree.path.parent.glob("*.removing")), 600)
    if merges:
        context.repo.git("reset", "-q", "--keep", "HEAD^")
