"""An OS permission error names the path and changes nothing."""

import os
import subprocess

import pytest

from tests.support.processes import UNPRIVILEGED_WRAPPER
from tests.support.server import get_workbench_command


@pytest.fixture
def refusal(cli, repo, env, database):
    repo.commit({"a": "old\n", "locked/b": "old\n"})
    for name in ("a", "locked/b"):
        repo.write(name, "new\n")
    cli("trust")

    def run_unprivileged(*arguments):
        before = repo.take_snapshot()
        command = [*UNPRIVILEGED_WRAPPER, *get_workbench_command(), "--database", database, *arguments]
        done = subprocess.run(command, cwd=repo.path, env=env, capture_output=True, text=True)
        assert done.returncode == 3 and repo.take_snapshot() == before, done.stderr
        return done.stderr

    return run_unprivileged


def test_a_read_only_directory_stops_the_whole_change(refusal, repo):
    (repo / "locked").chmod(0o555)
    for line in ("discard .", "delete locked", "move a locked/", "mkdir locked/c"):
        assert "locked/" in refusal(*line.split())


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a file away")
def test_a_file_of_another_owner_is_not_taken_over(refusal, repo):
    (repo / "a").chmod(0o666)
    os.chown(repo / "a", 65534, 65534)
    assert "a has another owner" in refusal("discard", ".")


@pytest.mark.parametrize("name", [".", "workbench.sqlite3", "workbench.sqlite3-data/undo"])
def test_a_read_only_store_is_named(refusal, cli, database, name):
    cli("mkdir", "undoable")
    (database.parent / name).chmod(0o500)
    assert f"may not read and write {database.parent / name}." in refusal("discard", "a")


@pytest.mark.parametrize(
    ("path", "cause"), [("a/x", "is a file"), ("a/x/y", "is a file"), (".", "is a directory")]
)
def test_a_path_that_cannot_hold_a_database_is_explained(cli, repo, path, cause):
    repo.write("a", "")
    done = cli("--database", path, "status")
    assert done.returncode == 1 and cause in done.stderr


def test_staging_an_unreadable_file_is_refused(refusal, repo, start_server):
    (repo / "a").chmod(0)
    workspace = start_server(wrapper=UNPRIVILEGED_WRAPPER).open(repo)
    error = workspace.expect_error(
        "git/stage", path="a", expectedRevision=workspace.get_revision("a", "working")
    )
    assert error.code == "PERMISSION_DENIED"


@pytest.mark.parametrize(("mode", "named"), [(0, "locked"), (0o444, "locked/b")])
def test_a_directory_that_git_cannot_look_into_is_named(
    refusal, repo, start_server, env, database, mode, named
):
    (repo / "locked").chmod(mode)
    workspace = start_server(wrapper=UNPRIVILEGED_WRAPPER).open(repo)
    assert workspace.call("git/status")["status"]["unreadable"] == [named]
    assert (
        workspace.call("git/diff")["unreadable"]
        == workspace.call("git/diff", base="HEAD")["unreadable"]
        == [named]
    )
    for name in ("status", "diff"):
        command = [*UNPRIVILEGED_WRAPPER, *get_workbench_command(), "--database", database, name]
        done = subprocess.run(command, cwd=repo.path, env=env, capture_output=True, text=True, check=True)
        assert f"{named} cannot be read" in done.stderr
