import os
import shutil

import pytest

from tests.support.patches import list_changed_lines
from tests.support.repo import Repo
from tests.support.turns import get_changes, get_uncaptured_reasons, record_turn, revert_turn

SUBMODULE = ("-c", "protocol.file.allow=always", "submodule")


@pytest.fixture
def library(tmp_path):
    library = Repo(tmp_path / "library")
    library.commit({"src/f": "one\n", "old": "old\n", "build/kept": "one\n", ".gitignore": "*.log\n"})
    return library


@pytest.fixture(params=["submodule", "submodule that a rule matches", "clone"])
def inner(request, repo, library):
    """A nested repository that tracks what the outer one ignores, and vice versa."""
    repo.commit({".gitignore": "build/\n" + "vendor/\n" * request.param.endswith("matches")})
    if request.param == "clone":
        repo.git("clone", "-q", library.path, "vendor/lib")
    else:
        repo.git(*SUBMODULE, "add", "--force", library.path, "vendor/lib")
    return Repo(repo / "vendor/lib")


def test_edits_inside_are_shown_and_reverted_under_its_own_ignore_rules(workspace, repo, inner):
    deepest = Repo(inner / "deepest")
    deepest.write("g", "one\n")
    before = repo.take_snapshot()["tree"]
    with record_turn(workspace) as turn_id:
        for name in ("src/f", "build/kept", "build/new", "x.log", "deepest/g"):
            inner.write(name, "two\n")
        (inner / "old").unlink()
        inner.git("commit", "-qam", "The agent's")
    assert get_changes(workspace, turn_id) == {
        "vendor/lib/build/kept": "modified",
        "vendor/lib/build/new": "added",
        "vendor/lib/deepest/g": "modified",
        "vendor/lib/old": "deleted",
        "vendor/lib/src/f": "modified",
    }
    assert get_uncaptured_reasons(workspace, turn_id) == {"vendor/lib/x.log": "ignored"}
    assert list_changed_lines(workspace.get_diff(turnId=turn_id)["vendor/lib/src/f"]) == ["-one", "+two"]
    revert_turn(workspace, turn_id)
    (inner / "x.log").unlink()
    assert (repo.take_snapshot()["tree"], inner.git("log", "-1", "--format=%s")) == (before, "The agent's")


def test_a_deleted_repository_has_its_files_restored_and_its_git_is_named(workspace, inner):
    inner.write("src/f", "uncommitted\n")
    with record_turn(workspace) as turn_id:
        shutil.rmtree(inner.path)
    assert revert_turn(workspace, turn_id)["notCaptured"] == [
        {"path": "vendor/lib/.git", "reason": "repository", "status": "deleted"}
    ]
    assert inner.read("src/f") == "uncommitted\n"


@pytest.mark.parametrize("creation_method", ["clone", "submodule update", "move"])
def test_a_repository_created_in_the_turn_is_named_and_left_whole(workspace, repo, library, creation_method):
    if creation_method == "submodule update":
        repo.git(*SUBMODULE, "add", library.path, "lib")
        repo.git("submodule", "deinit", "--force", "lib")
    elif creation_method == "move":
        repo.git("clone", "-q", library.path, "before")
    with record_turn(workspace) as turn_id:
        if creation_method == "move":
            (repo / "before").rename(repo / "lib")
        else:
            repo.git(
                *(
                    ("clone", library.path)
                    if creation_method == "clone"
                    else (*SUBMODULE, "update", "--init")
                ),
                "lib",
            )
    assert get_uncaptured_reasons(workspace, turn_id)["lib"] == "repository"
    assert not any(path.startswith("lib") for path in revert_turn(workspace, turn_id)["paths"])
    assert Repo(repo / "lib").take_snapshot() == library.take_snapshot()


def test_edits_to_a_directory_that_became_a_repository_are_reverted(workspace, repo):
    repo.write("app/f", "one\n")
    with record_turn(workspace) as turn_id:
        Repo(repo / "app").commit({"f": "two\n", "new": "new\n"})
    assert (revert_turn(workspace, turn_id)["paths"], get_uncaptured_reasons(workspace, turn_id)) == (
        ["app/f"],
        {"app": "repository"},
    )


def test_a_repository_over_the_size_limit_is_excluded_and_blocks_no_turn(workspace, repo):
    huge, small = Repo(repo / "huge"), Repo(repo / "small")
    for number in range(257):
        os.truncate(huge.write(f"data/{number}", ""), 16 * 1024 * 1024)
    with record_turn(workspace) as turn_id:
        huge.write("new", "")
        small.write("new", "")
    assert (get_changes(workspace, turn_id), get_uncaptured_reasons(workspace, turn_id)) == (
        {"small/new": "added"},
        {"huge": "repository"},
    )


@pytest.mark.parametrize("is_workspace_root", [False, True])
def test_a_bare_repository_is_never_treated_as_files(shared_server, tmp_path, library, is_workspace_root):
    project = tmp_path / "project"
    bare = project if is_workspace_root else project / "app.git"
    library.git("clone", "-q", "--bare", library.path, bare)
    library.git("-C", bare, "worktree", "add", "-q", project / "main")
    workspace = shared_server.open(project)
    with record_turn(workspace) as turn_id:
        (project / "main/src/f").write_text("two\n")
        library.git("-C", project / "main", "commit", "-qam", "In the Turn")
        library.git("-C", bare, "branch", "created")
    assert revert_turn(workspace, turn_id)["paths"] == ["main/src/f"]
    assert library.git("-C", project / "main", "log", "-1", "--format=%s") == "In the Turn"
    library.git("-C", bare, "rev-parse", "--verify", "created")
    library.git("-C", bare, "fsck", "--strict")


def test_a_bare_repository_that_the_turn_created_stays_whole(workspace, repo, library):
    with record_turn(workspace) as turn_id:
        repo.git("clone", "-q", "--bare", library.path, "backup")
    assert (revert_turn(workspace, turn_id)["paths"], get_uncaptured_reasons(workspace, turn_id)) == (
        [],
        {"backup": "repository"},
    )


def test_a_clone_runs_nothing_though_the_project_is_trusted(workspace, repo, library, tmp_path):
    repo.git("clone", "-q", library.path, "lib")
    Repo(repo / "lib").git("config", "core.fsmonitor", f"touch {tmp_path}/ran; false")
    with record_turn(workspace) as turn_id:
        repo.write("lib/new", "")
    assert get_changes(workspace, turn_id) == {"lib/new": "added"} and not (tmp_path / "ran").exists()
