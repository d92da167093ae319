"""Commits with real hook managers: nothing that a hook does is lost, and no hook is skipped."""

import json
import os
import shutil
import signal
import subprocess

import psutil
import pytest

from tests.support.notebooks import make_notebook
from tests.support.repo import Repo
from tests.support.server import ServerError, get_workbench_command, wait_until


@pytest.fixture
def dirty_repo(repo):
    """`a` is partly staged, `b` is modified, `new` is untracked, and `.env` and `data/` are ignored."""
    repo.commit({"a": "1\n2\n3\n4\n5\n", "b": "b\n", "clean": "c\n", ".gitignore": ".env\ndata/\n"})
    repo.write("a", "staged\n2\n3\n4\n5\n")
    repo.git("add", "a")
    files = {"a": "staged\n2\n3\n4\nunstaged\n", "b": "edit\n", "new": "n\n", ".env": "e\n", "data/n": "d\n"}
    for name, content in files.items():
        repo.write(name, content)
    return repo


def write_hook(repo, name, script):
    repo.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n", mode=0o755)


def cancel_commit(workspace, marker):
    request = workspace.send("git/commit", message="x")
    wait_until(marker.exists)
    workspace.server.cancel(request)
    with pytest.raises(ServerError, match="CANCELLED") as refusal:
        workspace.server.wait_for_result(request)
    return refusal.value


def list_operations(workspace):
    return [entry["operation"] for entry in workspace.call("undo/list")["entries"]]


@pytest.mark.parametrize("tool", ["pre-commit", "lint-staged"])
def test_cancelling_a_commit_lets_the_hook_restore_its_stash(
    server, dirty_repo, tmp_path, env, find_tool, tool
):
    repo, program, marker, linter = dirty_repo, find_tool(tool), tmp_path / "running", tmp_path / "lint"
    linter.write_text(f"#!/bin/sh\ntouch {marker}\nexec sleep 100\n")
    linter.chmod(0o755)
    if tool == "pre-commit":
        hook = {"id": "slow", "name": "slow", "entry": str(linter), "language": "system"}
        repo.write(".pre-commit-config.yaml", json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]}))
        repo.git("add", ".pre-commit-config.yaml")
        subprocess.run([program, "install"], cwd=repo.path, env=env, check=True)
    else:
        repo.write(".lintstagedrc.json", json.dumps({"*": str(linter)}))
        write_hook(repo, "pre-commit", program)
    workspace, before = server.open(repo), repo.take_snapshot()
    cancel_commit(workspace, marker)
    assert (repo.take_snapshot(), list_operations(workspace)) == (before, [])


DESTRUCTIVE_HOOK = "git reset -q --hard; git clean -qfdx; rm clean; echo hook > made; git add made"


@pytest.mark.parametrize("outcome", ["failure", "cancellation", "success"])
def test_what_a_hook_destroys_can_be_undone(workspace, dirty_repo, tmp_path, outcome):
    repo, marker = dirty_repo, tmp_path / "running"
    ending = {"failure": "exit 1", "cancellation": f"touch {marker}; exec sleep 100", "success": ""}
    write_hook(repo, "pre-commit", f"{DESTRUCTIVE_HOOK}\n{ending[outcome]}")
    before = repo.take_snapshot()
    if outcome == "success":
        details = workspace.call("git/commit", message="x")
        workspace.undo(details["undoId"])
    elif outcome == "failure":
        details = workspace.expect_error("git/commit", message="x").details
    else:
        details = cancel_commit(workspace, marker).details
    assert details["hookPaths"] == [".env", "a", "b", "clean", "data/n", "made", "new"]
    repo.prune_objects()
    workspace.undo(details["hookUndoId"])
    assert repo.take_snapshot() == before


def test_what_a_post_commit_hook_destroys_is_restored_without_undoing_the_commit(cli, dirty_repo):
    write_hook(dirty_repo, "post-commit", "git checkout -q .")
    cli("trust")
    notice = cli("commit", "-m", "Work").stderr
    assert "The hooks changed a, b." in notice
    assert cli("undo", notice.split()[-1]).returncode == 0
    assert (dirty_repo.git("log", "-1", "--format=%s"), dirty_repo.read("b")) == ("Work", "edit\n")


def test_a_hook_that_changes_nothing_adds_no_undo_entry(workspace, dirty_repo):
    write_hook(dirty_repo, "pre-commit", "true")
    assert workspace.call("git/commit", message="x")["hookUndoId"] is None
    assert list_operations(workspace) == ["git/commit"]


def test_the_backup_survives_a_server_crash_during_the_hook(start_server, dirty_repo, tmp_path):
    pid_file = tmp_path / "pid"
    write_hook(dirty_repo, "pre-commit", f"{DESTRUCTIVE_HOOK}\necho $$ > {pid_file}\nexec sleep 100")
    workspace = start_server().open(dirty_repo)
    workspace.send("git/commit", message="x")
    hook = psutil.Process(int(wait_until(lambda: pid_file.exists() and pid_file.read_text())))
    workspace.server.kill()
    hook.kill()
    workspace.bind_to(start_server()).call("undo/apply", overwrite=True)
    assert (dirty_repo.read("b"), dirty_repo.git("show", ":a")) == ("edit\n", "staged\n2\n3\n4\n5")


def test_a_hook_is_undone_outside_a_subdirectory_workspace(server, repo):
    repo.commit({"pkg/a": "1\n", "b": "b\n"})
    repo.write("pkg/a", "2\n")
    repo.write("b", "edit\n")
    repo.git("add", "pkg/a")
    write_hook(repo, "pre-commit", "git checkout -q b; exit 1")
    workspace = server.open(repo / "pkg")
    workspace.expect_error("git/commit", message="x")
    redo_id = workspace.call("undo/apply")["undoId"]
    assert repo.read("b") == "edit\n"
    workspace.undo(redo_id)
    assert repo.read("b") == "b\n"


def test_what_the_hook_of_a_merge_destroys_can_be_undone(workspace, repo):
    repo.commit({"b": "b\n"})
    Repo(workspace.call("git/worktree/create")["path"]).commit({"a": "1\n"})
    repo.write("b", "edit\n")
    write_hook(repo, "commit-msg", "git checkout -q b")
    workspace.undo(workspace.call("git/worktree/merge", strategy="squash")["hookUndoId"])
    assert (repo.read("a"), repo.read("b")) == ("1\n", "edit\n")


@pytest.fixture
def husky_repo(repo, env, find_tool):
    repo.commit({".husky/pre-commit": 'echo "checked in $PWD"; test ! -e forbidden\n'})
    subprocess.run([find_tool("husky")], cwd=repo.path, env=env, check=True)
    return repo


@pytest.mark.parametrize("origin", ["created", "created without hooks", "git worktree add"])
def test_husky_hooks_run_in_a_worktree(workspace, husky_repo, tmp_path, origin):
    if origin == "git worktree add":
        husky_repo.git("worktree", "add", "-q", tmp_path / "linked")
        worktree = Repo(tmp_path / "linked")
        workspace = workspace.server.open(worktree)
    else:
        worktree = Repo(workspace.call("git/worktree/create")["path"])
    if origin == "created without hooks":
        shutil.rmtree(worktree / ".husky/_")
    worktree.write("forbidden", "")
    worktree.git("add", "forbidden")
    assert "pre-commit script failed" in workspace.expect_error("git/commit", message="x").message
    os.rename(worktree / "forbidden", worktree / "allowed")
    worktree.git("add", "-A")
    assert workspace.call("git/commit", message="x")["output"] == f"checked in {worktree.path}"


def test_husky_hooks_run_for_plain_git_in_a_worktree_and_do_not_block_its_clean(workspace, husky_repo):
    worktree = Repo(workspace.call("git/worktree/create")["path"])
    with pytest.raises(AssertionError, match="pre-commit script failed"):
        worktree.commit({"forbidden": ""})
    worktree.git("reset", "-q", "--hard")
    assert workspace.call("git/worktree/remove", disposition="clean")["disposition"] == "cleaned"


def test_a_hook_that_strips_notebook_outputs_can_be_undone(workspace, repo, env, find_tool):
    subprocess.run([find_tool("nbstripout"), "--install"], cwd=repo.path, env=env, check=True)
    repo.commit({"n.ipynb": make_notebook("train()", "results")})
    repo.write("a", "1\n")
    repo.git("add", "a")
    write_hook(repo, "pre-commit", f"{find_tool('nbstripout')} n.ipynb")
    result = workspace.call("git/commit", message="x")
    assert "results" not in repo.read("n.ipynb")
    workspace.undo(result["hookUndoId"])
    assert "results" in repo.read("n.ipynb")


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_the_command_waits_for_the_hook_to_clean_up(cli, dirty_repo, tmp_path, env, database, signal_number):
    marker = tmp_path / "running"
    # The cleanup prints more than a pipe holds, after git itself has exited.
    cleanup = "head -c 1000000 /dev/zero; mv stashed b; exit 1"
    write_hook(
        dirty_repo,
        "pre-commit",
        f"trap '{cleanup}' INT; mv b stashed; sh -c 'touch {marker}; exec sleep 100'",
    )
    cli("trust")
    command = [*get_workbench_command(), "commit", "-m", "x"]
    with subprocess.Popen(
        command, cwd=dirty_repo.path, env=env | {"WORKBENCH_DATABASE": str(database)}
    ) as process:
        wait_until(marker.exists)
        process.send_signal(signal_number)
    assert (process.returncode != 0, dirty_repo.read("b")) == (True, "edit\n")
