"""Continuing and aborting what was begun with git."""

import os

import pytest

from tests.support.branches import LINES, call_and_check_undo, install_hook, read_state, replace_line

COMMANDS = {
    "merge": ["merge", "side"],
    "rebase": ["rebase", "main", "side"],
    "rebase-apply": ["rebase", "--apply", "main", "side"],
    "rebase-merges": ["rebase", "--rebase-merges", "main", "side"],
    "cherry-pick": ["cherry-pick", "main..side"],
    "revert": ["revert", "main^"],
}


@pytest.fixture(autouse=True)
def _create_conflicting_branches(repo):
    repo.commit({"shared": LINES, "notes": LINES})
    repo.git("switch", "-qc", "side")
    repo.commit({"shared": replace_line(0, "side")}, "Side")
    repo.commit({"later": "later\n"}, "Later")
    repo.git("switch", "-q", "main")
    repo.commit({"shared": replace_line(0, "first")}, "First")
    repo.commit({"shared": replace_line(0, "main")}, "Main")


def resolve(repo, text="both"):
    repo.git("add", repo.write("shared", replace_line(0, text)))


@pytest.mark.parametrize("name", COMMANDS)
def test_abort_is_undone_with_its_resolution_and_then_continues(workspace, repo, name):
    repo.git("config", "core.editor", "false")
    repo.git(*COMMANDS[name], check=False)
    resolve(repo)
    repo.write("notes", "edited meanwhile\n")
    before = read_state(repo)
    undo_id = workspace.call("git/abort")["undoId"]
    assert workspace.call("git/status")["status"]["operation"] is None
    repo.prune_objects()
    workspace.undo(undo_id)
    assert read_state(repo) == before
    repo.git("add", "notes")
    result = call_and_check_undo(workspace, repo, "git/continue")
    assert (result["outcome"], result["branch"]) == ("done", "side" if "rebase" in name else "main")
    assert repo.get_status() == []
    assert repo.read("shared") == replace_line(0, "both")
    assert (repo / "later").exists() == (name != "revert")


@pytest.mark.parametrize("name", ["rebase", "rebase-apply", "cherry-pick"])
@pytest.mark.parametrize("is_committed", [True, False])
def test_continue_after_a_commit_or_an_empty_resolution(workspace, repo, name, is_committed):
    repo.git(*COMMANDS[name], check=False)
    resolve(repo, "both" if is_committed else "main")
    if is_committed:
        workspace.call("git/commit", message="Resolved")
    assert workspace.call("git/status")["status"]["operation"] == COMMANDS[name][0]
    assert workspace.call("git/continue")["outcome"] == "done"
    assert repo.git("log", "-2", "--format=%s").split() == ["Later", "Resolved" if is_committed else "Main"]


def test_rejected_continue_keeps_the_resolution(workspace, repo):
    assert "in progress" in workspace.expect_error("git/abort").message
    repo.git("merge", "side", check=False)
    resolve(repo)
    install_hook(repo, "pre-commit", "echo lint failed; exit 1")
    before = read_state(repo)
    assert "lint failed" in workspace.expect_error("git/continue").message
    assert read_state(repo) == before


def test_ignored_file_that_a_later_pick_overwrites_is_in_the_undo(workspace, repo):
    repo.git(*COMMANDS["rebase"], check=False)
    resolve(repo)
    repo.write(".git/info/exclude", "later\n")
    repo.write("later", "the only copy\n")
    call_and_check_undo(workspace, repo, "git/continue")


@pytest.mark.parametrize("version", ["2.44.0", "2.56.0"])
@pytest.mark.parametrize("name", ["merge", "rebase"])
def test_autostash_with_a_newer_git(start_server, env, repo, find_tool, version, name):
    directory = os.path.dirname(find_tool(f"git-{version}"))
    workspace = start_server(env | {"PATH": f"{directory}:{env['PATH']}"}).open(repo)
    repo.git("add", repo.write("notes", "staged\n"))
    repo.git(name, "--autostash", "side", check=False)
    resolve(repo)
    call_and_check_undo(workspace, repo, "git/continue")
    assert repo.git("stash", "list") == ""


def test_command_line(cli, repo):
    cli("trust")
    assert cli("switch", "side").stdout.startswith("Switched to side. To reverse this: workbench undo ")
    repo.git("rebase", "main", check=False)
    assert "workbench resolve" in cli("continue").stderr
    assert cli("abort").stdout.startswith("Aborted the rebase.")
    assert cli("undo").returncode == 0
    resolve(repo)
    assert cli("continue").stdout.count("Finished the rebase.") == 1


def test_merge_that_was_killed_after_its_commit_continues(workspace, repo):
    repo.git("add", repo.write("notes", "uncommitted\n"))
    install_hook(repo, "post-merge", "kill -9 $PPID")
    repo.git("merge", "--autostash", "-Xours", "side", check=False)
    assert repo.read("notes") == LINES
    assert "workbench continue" in workspace.expect_error("git/abort").message
    assert call_and_check_undo(workspace, repo, "git/continue")["outcome"] == "done"
    assert (repo.get_status(), repo.git("stash", "list")) == (["M  notes"], "")


def test_an_abort_that_replaces_a_file_by_a_directory_of_edited_files_is_undone(workspace, repo):
    repo.commit({"path/file": "committed\n"})
    repo.git("switch", "-qc", "replaced")
    repo.git("rm", "-qr", "path")
    repo.commit({"path": "a file\n", "shared": replace_line(0, "replaced")})
    repo.git("switch", "-q", "main")
    repo.commit({"shared": replace_line(0, "own")})
    repo.write("path/file", "uncommitted\n")
    repo.git("rebase", "--autostash", "replaced", check=False)
    resolve(repo)
    call_and_check_undo(workspace, repo, "git/abort")
