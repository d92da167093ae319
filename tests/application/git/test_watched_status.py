"""In a watched workspace, status and diff must equal git's, with no pause between an edit and the request."""

import contextlib
import os
import random
import signal
import sys

import pytest

from tests.support.random_operations import NAMES, apply_random_operation
from tests.support.repo import Repo
from tests.support.scale import SCALE
from tests.support.server import Server, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only inotify can be drained.")


@pytest.fixture
def assert_current(repo, server, database, env):
    """Return a function that compares a watching server with one that asks git about every file."""
    repo.commit({".gitignore": "*.log\nbuild/\n", "a/b/c": "one\n" * 9, "b": "two\n" * 9, "c/a": "three\n"})
    watched = server.open(repo)
    watched.call("workspace/watch")
    with contextlib.closing(Server(database, env)) as other:
        unwatched = watched.bind_to(other)

        def compare_servers(description="", **params):
            assert watched.get_status(**params) == unwatched.get_status(**params), description
            for scope in ("all", "working"):
                expected = unwatched.get_diff(scope=scope, **params)
                assert watched.get_diff(scope=scope, **params) == expected, description

        compare_servers()
        compare_servers.workspace = watched
        yield compare_servers


def apply_random_git_operation(repo, generator):
    path = generator.choice(repo.git("ls-files", "-z").split("\0"))
    command = generator.choice(
        [
            ["commit", "-qam", "Work"],
            ["checkout", "-qf", generator.choice(["main", "HEAD^"])],
            ["mv", path, generator.choice(NAMES) + "2"],
            ["add", "--intent-to-add", generator.choice(NAMES)],
            ["reset", "-q"],
            ["update-index", generator.choice(["--assume-unchanged", "--skip-worktree"]), path],
            ["config", "core.fileMode", generator.choice(["true", "false"])],
        ]
    )
    repo.git(*command, check=False)
    return command


@pytest.mark.parametrize("seed", range(2 * SCALE))
def test_random_operations_give_the_result_of_a_full_status(assert_current, repo, seed):
    generator, history = random.Random(seed), []
    for _ in range(30):
        apply_operation = apply_random_git_operation if generator.random() < 0.2 else apply_random_operation
        history.append([apply_operation(repo, generator) for _ in range(generator.randint(1, 3))])
        paths = {"paths": [generator.choice(NAMES)]} if generator.random() < 0.2 else {}
        assert_current(history[-3:], **paths)


def test_one_edit_makes_git_examine_one_path(assert_current, repo, tmp_path):
    repo.git("config", "filter.log.clean", f"echo %f >> {tmp_path}/cleaned; cat")
    repo.write(".git/info/attributes", "* filter=log\n")
    repo.write("b", "edited\n")

    def edit_and_list_cleaned():
        repo.write("c/a", str(random.random()))
        (tmp_path / "cleaned").write_text("")
        assert len(assert_current.workspace.get_diff()) == 2
        assert assert_current.workspace.call("review/check")["counts"]["files"] == 2
        return set((tmp_path / "cleaned").read_text().split())

    # Settings that changed within the last clock tick are not yet trusted.
    wait_until(lambda: edit_and_list_cleaned() - {".gitignore"} == {"c/a"})
    assert_current()


def test_a_partial_status_leaves_the_index_alone(assert_current, repo):
    index = (repo / ".git/index").read_bytes()
    for text in ("edited\n", "two\n" * 9):
        repo.write("b", text)
        assert_current(text)
    assert (repo / ".git/index").read_bytes() == index


def test_ignore_rules_that_are_only_in_the_index_apply(assert_current, repo):
    repo.git("update-index", "--skip-worktree", ".gitignore")
    (repo / ".gitignore").unlink()
    assert_current()
    repo.write("c/new.log", "ignored\n")
    assert_current()


def test_both_sides_of_a_staged_rename_can_be_edited(assert_current, repo):
    repo.git("mv", "b", "renamed")
    assert_current()
    for path in ("renamed", "b"):
        repo.write(path, "edited\n")
        assert_current(path)
    (repo / "renamed").unlink()
    assert_current()


def test_attributes_and_settings_outside_the_workspace_apply_at_once(assert_current, repo, env):
    repo.write("b", "two\r\n" * 9)
    repo.write("new.txt", "text\n")
    assert_current()
    home = env["HOME"]
    os.makedirs(f"{home}/.config/git", exist_ok=True)
    for path, text in [
        (repo / ".gitattributes", "*.txt -diff\n"),
        (repo / ".git/info/attributes", "*.txt diff\n"),
        (f"{home}/.config/git/attributes", "b -diff\n"),
        (f"{home}/.config/git/attributes", ""),
        (f"{home}/.config/git/config", "[core]\nautocrlf = input\n"),
        (f"{home}/.config/git/ignore", "*.txt\n"),
    ]:
        with open(path, "w") as file:
            file.write(text)
        assert_current(path)


@pytest.mark.parametrize("option", ["--index-version=3", "--index-version=4", "--split-index"])
def test_each_index_format_gives_the_same_status(assert_current, repo, option):
    repo.git("update-index", option, "--skip-worktree", "b")
    assert_current()
    for path in ("a/b/c", "b", "c/a", "c/new"):
        repo.write(path, "edited\n")
        assert_current(path)


def test_an_edit_in_a_submodule_changes_its_status(assert_current, repo):
    nested = Repo(repo / "nested")
    nested.commit({"deep/file": "one\n"})
    repo.commit()
    assert_current()
    for text in ("two\n", "one\n"):
        nested.write("deep/file", text)
        assert_current(text)
    nested.commit({"deep/file": "three\n"})
    assert_current()


def test_an_overflow_of_the_event_queue_loses_no_edit(assert_current, repo):
    process = assert_current.workspace.server.process
    process.send_signal(signal.SIGSTOP)
    try:
        with open("/proc/sys/fs/inotify/max_queued_events") as file:
            for number in range(int(file.read()) + 1):
                os.utime(repo / ("b", "c/a")[number % 2])
        repo.write("a/b/c", "edited\n")
    finally:
        process.send_signal(signal.SIGCONT)
    assert_current()


def test_a_write_through_a_hard_link_is_reconciled(assert_current, repo, tmp_path):
    os.link(repo / "b", tmp_path / "link")
    assert_current()
    (tmp_path / "link").write_text("edited\n")
    wait_until(lambda: list(assert_current.workspace.get_diff()) == ["b"])
