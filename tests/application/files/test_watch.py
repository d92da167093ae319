import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from tests.support.repo import Repo
from tests.support.server import wait_until

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads inotify's state from /proc")
MARKS = itertools.count()


@pytest.fixture
def workspace(server, repo):
    repo.commit({".gitignore": "node_modules/\n*.log\n", "a.txt": "a\n", "src/deep/b.txt": "b\n"})
    return server.open(repo)


def wait_for_change(workspace, matches):
    return workspace.server.wait_for_notification(
        "workspace.changed", lambda c: c["threadId"] == workspace.id and matches(c)
    )


def wait_for_path(workspace, path):
    return wait_for_change(workspace, lambda c: path in c["paths"])


def drain_changes(workspace, directory):
    """Return all changes reported so far. Events are ordered, so a sentinel file marks the end."""
    last = {"overflow": True}
    while last["overflow"]:
        (directory / (mark := f"mark{next(MARKS)}")).touch()
        last = wait_for_change(workspace, lambda c, mark=mark: mark in c["paths"] or c["overflow"])
    changes = [
        each["params"] for each in workspace.server.notifications if each["method"] == "workspace.changed"
    ]
    workspace.server.notifications.clear()
    changes.append(last)
    paths = {path for each in changes for path in each["paths"] if not path.startswith("mark")}
    return paths, any(each["git"] for each in changes)


def wait_for_overflow(workspace, directory):
    """Wait for an overflow, then drain further ones, which could hide the test's next edit."""
    notification = wait_for_change(workspace, lambda c: c["overflow"])
    drain_changes(workspace, directory)
    return notification


def list_watched_inodes(server):
    texts = []
    for file in Path(f"/proc/{server.process.pid}/fdinfo").iterdir():
        try:
            texts.append(file.read_text())
        except OSError:
            continue
    lines = [line for text in texts for line in text.splitlines() if line.startswith("inotify")]
    return {int(line.split("ino:")[1].split()[0], 16) for line in lines}


def test_writes_creations_deletions_and_modes_are_reported(workspace, repo):
    assert workspace.call("workspace/watch") == {"complete": True}
    repo.write("src/deep/b.txt", "new\n")
    repo.write("-odd\n name ", "")
    (repo / "a.txt").unlink()
    assert drain_changes(workspace, repo) == ({"src/deep/b.txt", "-odd\n name ", "a.txt"}, False)
    (repo / "src/deep/b.txt").chmod(0o755)
    assert drain_changes(workspace, repo) == ({"src/deep/b.txt"}, False)


@linux_only
def test_a_name_that_is_not_utf8_is_reported_in_its_wire_form(workspace, repo):
    workspace.call("workspace/watch")
    repo.write(b"caf\xe9/x", "")
    wait_for_path(workspace, "caf\uefe9/x")


def test_reading_reports_nothing_and_a_save_reports_only_its_file(workspace, repo):
    repo.write("src/deep/b.txt", "changed\n")
    workspace.call("workspace/watch")
    workspace.get_status(), workspace.get_diff(), workspace.call("file/list")
    sha = workspace.call("file/read", path="a.txt")["file"]["sha256"]
    workspace.call("file/write", path="a.txt", content="saved\n", expectedSha256=sha)
    assert drain_changes(workspace, repo) == ({"a.txt"}, False)


def test_new_moved_and_replaced_directories_are_followed(workspace, repo):
    workspace.call("workspace/watch")
    repo.write("new/er/est/c.txt", "")
    wait_for_path(workspace, "new/er/est/c.txt")
    (repo / "new").rename(repo / "src/moved")
    assert {"new", "src/moved"} <= drain_changes(workspace, repo)[0]
    repo.write("src/moved/er/est/c.txt", "again")
    assert drain_changes(workspace, repo)[0] == {"src/moved/er/est/c.txt"}
    shutil.rmtree(repo / "src")
    (repo / "src/deep").mkdir(parents=True)
    drain_changes(workspace, repo)
    repo.write("src/deep/d.txt", "")
    wait_for_path(workspace, "src/deep/d.txt")


def test_a_directory_moved_out_of_the_workspace_is_left(workspace, repo, tmp_path):
    workspace.call("workspace/watch")
    (repo / "src").rename(tmp_path / "away")
    wait_for_path(workspace, "src")
    (tmp_path / "away/deep/secret").touch()
    assert drain_changes(workspace, repo)[0] == set()


@linux_only
def test_ignored_directories_and_links_get_no_watches(workspace, repo, tmp_path):
    repo.write("node_modules/pkg/index.js", "")
    repo.write("logs/only.log", "")
    (tmp_path / "outside").mkdir()
    (repo / "link").symlink_to(tmp_path / "outside")
    workspace.call("workspace/watch")
    repo.write("src/node_modules/late/index.js", "")
    drain_changes(workspace, repo)
    watched = list_watched_inodes(workspace.server)
    unwanted = ["node_modules", "node_modules/pkg", "src/node_modules", "link", ".git/objects"]
    assert [name for name in unwanted if (repo / name).stat().st_ino in watched] == []
    assert (repo / "logs").stat().st_ino in watched


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude"])
def test_changed_ignore_rules_apply(workspace, repo, rules):
    repo.write("out/x", "")
    workspace.call("workspace/watch")
    repo.write(rules, "out/\n")
    wait_for_overflow(workspace, repo)
    repo.write("out/x", "1")
    assert "out/x" not in drain_changes(workspace, repo)[0]
    repo.write(rules, "")
    wait_for_overflow(workspace, repo)
    repo.write("out/x", "2")
    wait_for_path(workspace, "out/x")


def test_rules_in_a_subdirectory_report_that_directory(workspace, repo):
    workspace.call("workspace/watch")
    repo.write("src/.gitignore", "deep2/\n")
    assert {"src", "src/.gitignore"} <= drain_changes(workspace, repo)[0]


def test_an_ignored_directory_is_watched_once_it_holds_a_tracked_file(workspace, repo):
    repo.write("node_modules/patched.js", "")
    workspace.call("workspace/watch")
    repo.git("add", "-f", "node_modules/patched.js")
    wait_for_change(workspace, lambda c: c["git"])
    drain_changes(workspace, repo)
    repo.write("node_modules/patched.js", "1")
    wait_for_path(workspace, "node_modules/patched.js")


@pytest.mark.parametrize("layout", ["root", "subdirectory", "linked worktree"])
def test_index_head_and_branches_are_detected(workspace, server, repo, tmp_path, layout):
    if layout == "linked worktree":
        repo.git("worktree", "add", "-q", "-b", "side", str(tmp_path / "linked"))
        repo = Repo(tmp_path / "linked")
    directory = repo / "src" if layout == "subdirectory" else repo.path
    workspace = server.open(directory)
    repo.write("a.txt", "edited\n")
    workspace.call("workspace/watch")
    for command in (
        ["add", "a.txt"],
        ["commit", "-qm", "Edit"],
        ["branch", "topic/one/two"],
        ["symbolic-ref", "HEAD", "refs/heads/topic/one/two"],
        ["update-ref", "refs/heads/topic/one/two", "HEAD~"],
    ):
        repo.git(*command)
        assert drain_changes(workspace, directory) == (set(), True), command


@pytest.mark.parametrize("kind", ["submodule", "clone"])
@pytest.mark.parametrize("made_while_watching", [False, True])
def test_a_nested_repository_has_its_commits_detected_and_its_own_rules(
    workspace, repo, tmp_path, kind, made_while_watching
):
    library = Repo(tmp_path / "library")
    library.commit({".gitignore": "out/\n", "node_modules/tracked": ""})
    if made_while_watching:
        workspace.call("workspace/watch")
    command = ["submodule", "add"] if kind == "submodule" else ["clone"]
    repo.git("-c", "protocol.file.allow=always", *command, library.path, "src/lib")
    inner = Repo(repo / "src/lib")
    inner.write("out/x", "")
    workspace.call("workspace/watch")
    drain_changes(workspace, repo)
    inner.git("commit", "-q", "--allow-empty", "-m", "Work")
    assert drain_changes(workspace, repo) == ({"src/lib"}, True)
    inner.write("out/x", "1")
    inner.write("node_modules/tracked", "1")
    assert drain_changes(workspace, repo) == ({"src/lib/node_modules/tracked"}, False)


def test_the_users_global_ignore_file_applies_once_it_is_made_named_or_edited(workspace, repo, tmp_path):
    home = tmp_path / "home"
    repo.write("out/x", "")
    workspace.call("workspace/watch")

    def is_watched():
        wait_for_overflow(workspace, repo)
        repo.write("out/x", "1")
        return "out/x" in drain_changes(workspace, repo)[0]

    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/ignore").write_text("out/\n")
    assert not is_watched()
    (tmp_path / "dotfile").write_text("")
    (home / "linked").symlink_to(tmp_path / "dotfile")
    (home / ".gitconfig").write_text("[core]\nexcludesFile = ~/linked\n")
    assert is_watched()
    (tmp_path / "dotfile").write_text("out/\n")
    assert not is_watched()


def test_a_subdirectory_workspace_sees_its_own_paths_and_the_rules_above_it(workspace, server, repo):
    workspace = server.open(repo / "src")
    workspace.call("workspace/watch")
    repo.write("a.txt", "outside")
    repo.write("src/deep/b.txt", "inside")
    assert drain_changes(workspace, repo / "src") == ({"deep/b.txt"}, False)
    repo.write(".gitignore", "")
    wait_for_change(workspace, lambda c: c["overflow"])


def test_the_watch_follows_the_thread_into_and_out_of_a_worktree(workspace, repo):
    workspace.call("workspace/watch")
    worktree = Repo(workspace.call("git/worktree/create")["path"])
    wait_for_overflow(workspace, worktree)
    repo.write("a.txt", "in the main checkout")
    worktree.write("src/deep/b.txt", "in the worktree")
    assert drain_changes(workspace, worktree)[0] == {"src/deep/b.txt"}
    workspace.call("git/worktree/remove", disposition="clean", force=True)
    wait_for_overflow(workspace, repo)
    repo.write("a.txt", "back")
    wait_for_path(workspace, "a.txt")


def test_a_plain_directory_is_watched_and_may_become_a_repository(server, tmp_path):
    (tmp_path / "plain").mkdir()
    workspace = server.open(tmp_path / "plain")
    workspace.call("workspace/watch")
    (tmp_path / "plain/a").touch()
    wait_for_path(workspace, "a")
    repo = Repo(tmp_path / "plain")
    wait_for_overflow(workspace, repo)
    repo.git("add", "a")
    wait_for_change(workspace, lambda c: c["git"])


def test_a_workspace_that_was_removed_is_found_again(workspace, repo, tmp_path):
    workspace.call("workspace/watch")
    repo.path.rename(tmp_path / "away")
    wait_for_change(workspace, lambda c: c["overflow"])
    (tmp_path / "away").rename(repo.path)
    wait_for_overflow(workspace, repo)
    repo.write("a.txt", "back")
    wait_for_path(workspace, "a.txt")


@pytest.mark.parametrize("count", [1500, 9000], ids=["too many paths", "the kernel's queue overflows"])
def test_a_flood_asks_for_a_full_refresh_and_watching_continues(workspace, repo, count):
    workspace.call("workspace/watch")
    workspace.server.process.send_signal(signal.SIGSTOP)
    for number in range(count):
        os.close(os.open(repo / f"src/{number}", os.O_CREAT | os.O_WRONLY))
    (repo / "late").mkdir()
    workspace.server.process.send_signal(signal.SIGCONT)
    assert wait_for_overflow(workspace, repo)["paths"] == []
    repo.write("late/x", "")
    wait_for_path(workspace, "late/x")


@linux_only
def test_unwatch_ends_one_threads_notifications_and_the_last_frees_the_watches(workspace, server, repo):
    other = server.open(repo)
    for each in (workspace, workspace, other):
        each.call("workspace/watch")
    assert workspace.call("workspace/unwatch") == {"accepted": True}
    repo.write("a.txt", "1")
    wait_for_path(other, "a.txt")
    assert workspace.call("workspace/unwatch") == {"accepted": False}
    assert [
        n for n in server.notifications if n["method"] == "workspace.changed" and workspace.id in str(n)
    ] == []
    other.call("workspace/unwatch")
    wait_until(lambda: not list_watched_inodes(server))


def test_the_server_exits_at_end_of_input_while_watching(workspace):
    workspace.call("workspace/watch")
    workspace.server.process.stdin.close()
    assert workspace.server.process.wait(30) == 0


def test_an_untrusted_repository_runs_nothing(workspace, server, repo, tmp_path):
    repo.write("node_modules/x", "")
    repo.git("config", "core.fsmonitor", f"touch {tmp_path}/ran; false")
    workspace = server.open(repo, trusted=False)
    workspace.call("workspace/watch")
    repo.write("new/x", "")
    wait_for_path(workspace, "new/x")
    assert not (tmp_path / "ran").exists()
