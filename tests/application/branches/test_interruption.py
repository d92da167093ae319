"""An update that is cancelled, or whose server is killed, while git is in the middle of it."""

import os
import signal

import psutil
import pytest

from tests.support.branches import install_hook, read_state, replace_line
from tests.support.repo import Repo
from tests.support.server import Workspace, wait_until

# A hook that git runs with the autostash made and the incoming files checked out.
HOOKS = {"merge": "pre-merge-commit", "rebase": "post-commit"}


@pytest.fixture(params=HOOKS)
def paused_update(request, server, repo, tmp_path):
    """Return the Workspace, Repo, earlier state and request id of an update that waits in a hook."""
    repo.commit({"shared": replace_line(0, "0"), "notes": "notes\n"})
    created = server.open(repo).call("git/worktree/create", fork=True)
    workspace, worktree = Workspace(server, created["thread"]), Repo(created["path"])
    worktree.commit({"first": "first\n"})
    worktree.commit({"second": "second\n"})
    repo.commit({"shared": replace_line(0, "main"), "added/file": "added\n"})
    worktree.git("add", worktree.write("notes", "staged\n"))
    worktree.write("shared", replace_line(19, "unstaged"))
    worktree.write("untracked", "untracked\n")
    before, marker = read_state(worktree), tmp_path / "paused"
    install_hook(repo, HOOKS[request.param], f"rm $0; echo > {marker}; exec sleep 600")
    request_id = workspace.send("git/worktree/update", strategy=request.param)
    wait_until(marker.exists)
    return workspace, worktree, before, request_id


def kill_server_and_git(server):
    processes = psutil.Process(server.process.pid).children(recursive=True)
    server.kill()
    for process in processes:
        os.kill(process.pid, signal.SIGKILL)
    wait_until(lambda: not any(is_running(process) for process in processes))


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_cancelled_update_is_rolled_back(paused_update, server):
    _, worktree, before, request_id = paused_update
    server.cancel(request_id)
    with pytest.raises(Exception, match="CANCELLED"):
        server.wait_for_result(request_id)
    assert read_state(worktree) == before


def test_killed_update_is_listed_as_unfinished_and_undone(paused_update, server, start_server):
    workspace, worktree, before, _ = paused_update
    kill_server_and_git(server)
    workspace = workspace.bind_to(start_server())
    worktree.write("later", "written after the crash\n")
    [entry] = workspace.call("undo/list")["entries"]
    assert entry["summary"].startswith("Unfinished: ")
    assert workspace.expect_error("undo/apply").details["reason"] == "change_interrupted"
    workspace.call("undo/apply", overwrite=True)
    (worktree / "later").unlink()
    assert read_state(worktree) == before


def test_killed_update_is_reported_and_aborted(paused_update, server, start_server):
    workspace, worktree, before, _ = paused_update
    kill_server_and_git(server)
    workspace = workspace.bind_to(start_server())
    assert workspace.call("git/status")["status"]["operation"] in HOOKS
    workspace.call("git/abort")
    assert read_state(worktree) == before
