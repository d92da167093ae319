"""Switching and creating branches."""

import pytest

from tests.support.branches import LINES, call_and_check_undo, install_hook, read_state, replace_line
from tests.support.repo import Repo


@pytest.fixture(autouse=True)
def _create_feature_branch(repo):
    repo.commit({"shared": LINES, "notes": LINES, "path": "file\n", "pkg/file": "pkg\n"})
    repo.git("switch", "-qc", "feature")
    repo.git("rm", "-q", "path")
    (repo / "link").symlink_to("shared")
    repo.commit({"shared": replace_line(0, "feature"), "path/inner": "inner\n", b"caf\xe9": "latin\n"})
    repo.git("switch", "-q", "main")


def switch(workspace, repo, branch, **params):
    return call_and_check_undo(workspace, repo, "git/switch", branch=branch, **params)


@pytest.mark.parametrize("name", ["notes", "shared"])
def test_switch_takes_staged_and_unstaged_work_along(workspace, repo, name):
    repo.write(name, replace_line(10, "staged"))
    repo.git("add", name, repo.write("new", "new\n"))
    repo.write(name, replace_line(19, "unstaged", repo.read(name)))
    assert switch(workspace, repo, "feature")["branch"] == "feature"
    assert repo.get_status() == ["A  new", f"MM {name}"]
    assert {"staged", "unstaged"} <= set(repo.read(name).split())
    assert repo.read("shared").startswith("feature\n")


def test_conflicting_edit_gets_markers(workspace, repo):
    repo.write("shared", replace_line(0, "mine"))
    assert switch(workspace, repo, "feature")["conflicts"] == ["shared"]
    assert {"feature", "mine"} <= set(repo.read("shared").split())
    assert workspace.expect_error("git/switch", branch="main").details["reason"] == "conflicts_remain"


def test_create_and_leave_a_detached_head(workspace, repo):
    repo.git("switch", "-q", "--detach")
    repo.commit({"only-here": "detached\n"})
    result = switch(workspace, repo, "topic/new", create=True, start="feature")
    assert result["head"] == repo.git("rev-parse", "feature")
    assert workspace.call("git/switch", branch="topic/new")["outcome"] == "unchanged"


def test_create_on_an_unborn_branch(server, tmp_path):
    empty = Repo(tmp_path / "empty")
    assert switch(server.open(empty), empty, "first", create=True)["branch"] == "first"


@pytest.mark.parametrize("name", ["team/fix", "origin/team/fix"])
def test_remote_branch_gets_a_tracking_branch(workspace, repo, name):
    repo.git("remote", "add", "origin", "unused")
    repo.git("update-ref", "refs/remotes/origin/team/fix", "feature")
    assert switch(workspace, repo, name)["branch"] == "team/fix"
    assert repo.git("rev-parse", "--abbrev-ref", "@{upstream}") == "origin/team/fix"


def test_refusals_change_nothing(workspace, repo, tmp_path):
    for remote in ("one", "two"):
        repo.git("remote", "add", remote, "unused")
        repo.git("update-ref", f"refs/remotes/{remote}/fix", "feature")
    repo.git("worktree", "add", "-q", "-b", "elsewhere", tmp_path / "elsewhere", "feature")
    repo.write("shared", replace_line(19, "mine"))
    before = read_state(repo)
    for params, expected in [
        ({"branch": "missing"}, "no local or remote branch"),
        ({"branch": "fix"}, "one/fix or two/fix"),
        ({"branch": "feature", "create": True}, "already exists"),
        ({"branch": "a..b", "create": True}, "not a valid"),
        ({"branch": "new", "create": True, "start": "missing"}, "not a commit"),
        ({"branch": "elsewhere"}, "another worktree"),
    ]:
        assert expected in workspace.expect_error("git/switch", **params).message
    assert read_state(repo) == before
    assert workspace.call("undo/list")["entries"] == []


def test_failing_filter_rolls_back(workspace, repo):
    repo.git("config", "filter.broken.clean", "cat")
    repo.git("config", "filter.broken.smudge", "awk '/feature/ { exit 1 } { print }'")
    repo.git("config", "filter.broken.required", "true")
    repo.write(".git/info/attributes", "shared filter=broken\n")
    before = read_state(repo)
    assert "rolled back" in workspace.expect_error("git/switch", branch="feature").message
    assert read_state(repo) == before


def test_failing_post_checkout_hook_is_reported_and_undoable(workspace, repo):
    repo.write("draft", "the only copy\n")
    install_hook(repo, "post-checkout", "rm -f draft; echo cleaned; exit 1")
    result = switch(workspace, repo, "feature")
    assert (result["outcome"], result["output"]) == ("done", "cleaned")


def test_project_in_a_subdirectory_switches_the_whole_checkout(server, repo):
    assert switch(server.open(repo / "pkg"), repo, "feature")["branch"] == "feature"


def test_lfs_files_are_restored_as_content(workspace, repo, find_tool):
    find_tool("git-lfs")
    repo.git("lfs", "install", "--local")
    repo.write(".gitattributes", "*.bin filter=lfs -text\n")
    repo.commit({"data.bin": b"\0main"})
    switch(workspace, repo, "feature")
    switch(workspace, repo, "main")
    assert repo.read("data.bin") == "\0main"
