import os
import shutil

import pytest

from tests.support.repo import Repo
from tests.support.server import wait_until
from tests.support.turns import (
    LINES,
    get_changes,
    get_uncaptured_reasons,
    open_checkpoint_store,
    record_turn,
    revert_turn,
)

OVER_THE_LIMIT = 16 * 1024 * 1024 + 1
DAY = 86_400


def count_blobs(database):
    with open_checkpoint_store(database) as store:
        return store.execute("SELECT count(*) FROM blobs").fetchone()[0]


def read_git_directory(repo):
    return {
        path: (path.stat().st_ctime_ns, path.is_file() and path.read_bytes())
        for path in (repo / ".git").rglob("*")
    }


def test_the_users_index_refs_stash_and_objects_stay_untouched(workspace, repo):
    repo.commit({"a": LINES})
    repo.write("a", "stashed\n")
    repo.git("stash")
    repo.write("staged", "staged\n")
    repo.git("add", "staged")
    before = read_git_directory(repo)
    with record_turn(workspace) as turn_id:
        repo.write("a", "agent\n")
        repo.write("new", "agent\n")
    revert_turn(workspace, turn_id)
    assert read_git_directory(repo) == before


def test_a_checkpoint_outlives_the_users_objects(workspace, repo):
    repo.commit({"a": LINES})
    with record_turn(workspace) as turn_id:
        repo.write("a", "rewritten\n")
        repo.git("commit", "-qa", "--amend", "-m", "Rewrite")
        repo.git("reflog", "expire", "--expire=now", "--all")
        repo.git("gc", "-q", "--prune=now")
    shutil.rmtree(repo / ".git")
    revert_turn(workspace, turn_id)
    assert repo.read("a") == LINES


def test_bytes_and_modes_are_restored_exactly_whatever_git_would_convert(workspace, repo):
    repo.git("config", "core.autocrlf", "true")
    repo.git("config", "core.fileMode", "false")
    repo.git("config", "filter.upper.clean", "tr a-z A-Z")
    files = {
        "mixed.txt": b"\xef\xbb\xbfone\r\ntwo\nthree\r",
        "latin.txt": b"caf\xe9\r\n",
        "x.up": b"lower $Id: kept $\n",
        "wide.txt": "wide\r\n".encode("utf-16"),
    }
    repo.commit(files | {".gitattributes": "*.txt text=auto eol=lf\n*.up filter=upper ident\n"})
    repo.write("secret", "key\n", 0o600)
    repo.write("narrowed", "key\n", 0o640)
    repo.write("script", "#!/bin/sh\n", 0o750)
    before = repo.take_snapshot()["tree"]
    with record_turn(workspace) as turn_id:
        for name in (*files, "secret", "script"):
            (repo / name).unlink()
        repo.write("mixed.txt", b"\xef\xbb\xbfone\ntwo\nthree\r")
        (repo / "narrowed").chmod(0o666)
    revert_turn(workspace, turn_id)
    assert repo.take_snapshot()["tree"] == before


def test_an_edit_that_keeps_size_and_time_is_seen(workspace, repo):
    stamp = repo.write("a", "one\n").stat()
    repo.commit()
    repo.git("update-index", "--assume-unchanged", "a")
    with record_turn(workspace) as turn_id:
        os.utime(repo.write("a", "two\n"), ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert get_changes(workspace, turn_id) == {"a": "modified"}


def test_what_was_not_captured_is_named_and_never_touched(workspace, repo):
    repo.commit({".gitignore": ".env\nbuild/\nwas-ignored/\nshown.log\n", "grows": "small\n"})
    repo.write("will-be-ignored/file", "one\n")
    for name in (".env", "build/out", "was-ignored/deep/file", "shown.log"):
        repo.write(name, f"{name}\n")
    repo.write("shrinks", bytes(OVER_THE_LIMIT))
    repo.write("broken/.git", "gitdir: nowhere\n")
    Repo(repo / "was-nested").commit({"file": "one\n"})
    with record_turn(workspace) as turn_id:
        repo.write(".gitignore", ".env\nbuild/\nwill-be-ignored/\n")
        for name in (".env", "build/new", "will-be-ignored/file", "broken/new", "shrinks"):
            repo.write(name, "agent\n")
        repo.write("grows", b"x" * OVER_THE_LIMIT)
        shutil.rmtree(repo / "was-nested/.git")
        os.mkfifo(repo / "pipe")
    after = repo.take_snapshot()["tree"]

    restored = [".gitignore", "grows", "will-be-ignored/file"]
    assert get_changes(workspace, turn_id) == dict.fromkeys(restored, "modified")
    assert get_uncaptured_reasons(workspace, turn_id) == {
        **dict.fromkeys(["build", "shown.log", "was-ignored", "will-be-ignored"], "ignored"),
        "shrinks": "too_large",
        **dict.fromkeys(["broken", "was-nested/.git"], "repository"),
        "pipe": "unreadable",
    }
    # `grows` may hold what `shrinks` lost.
    assert revert_turn(workspace, turn_id)["paths"] == [".env", ".gitignore", "will-be-ignored/file"]
    assert revert_turn(workspace, turn_id, overwrite=True)["paths"] == ["grows"]
    restored.append(".env")
    assert (repo.read("grows"), repo.read("will-be-ignored/file")) == ("small\n", "one\n")
    assert repo.take_snapshot()["tree"] | dict.fromkeys(restored) == after | dict.fromkeys(restored)


def test_what_was_moved_out_of_an_ignored_name_is_not_deleted(workspace, repo):
    repo.commit({".gitignore": ".env\ndata/\n"})
    repo.write(".env", "the only copy\n")
    repo.write("data/rows", "the only rows\n")
    with record_turn(workspace) as turn_id:
        (repo / ".env").rename(repo / "settings")
        (repo / "data").rename(repo / "fixtures")
    assert revert_turn(workspace, turn_id)["paths"] == [".env", "data/rows"]
    assert (repo.read("settings"), repo.read("fixtures/rows")) == ("the only copy\n", "the only rows\n")


def test_new_files_beside_ignored_ones_and_tracked_files_that_match_a_rule_are_captured(workspace, repo):
    repo.commit({"vendor/kept.log": "one\n"})
    repo.write(".git/info/exclude", "*.log\nvendor/\n")
    repo.write("logs/old.log", "log\n")
    (repo / "empty").mkdir()
    with record_turn(workspace) as turn_id:
        for name in ("vendor/kept.log", "vendor/other", "logs/README", "empty/first"):
            repo.write(name, f"{name}\n")
    assert get_changes(workspace, turn_id) == {
        "empty/first": "added",
        "logs/README": "added",
        "vendor/kept.log": "modified",
    }


@pytest.mark.parametrize("inside_a_repository_that_ignores_it", [False, True])
def test_a_project_without_a_repository_has_checkpoints(
    shared_server, tmp_path, inside_a_repository_that_ignores_it
):
    if inside_a_repository_that_ignores_it:
        Repo(tmp_path).write(".gitignore", "*\n")
    directory = tmp_path / "plain"
    directory.mkdir()
    (directory / ".gitignore").write_text("*.log\n")
    (directory / "a").write_text("one\n")
    workspace = shared_server.open(directory)
    with record_turn(workspace) as turn_id:
        (directory / "a").write_text("two\n")
        (directory / "x.log").write_text("log\n")
    assert revert_turn(workspace, turn_id)["paths"] == ["a"]
    assert (directory / "a").read_text() == "one\n"
    assert sorted(os.listdir(directory)) == [".gitignore", "a", "x.log"]


def test_a_subdirectory_has_its_own_changes_under_the_repositorys_ignore_rules(shared_server, repo):
    repo.commit({".gitignore": "*.log\n", "README": "top\n", "pkg/README": "inner\n"})
    workspace = shared_server.open(repo / "pkg")
    with record_turn(workspace) as turn_id:
        for name in ("README", "pkg/README", "pkg/x.log"):
            repo.write(name, "agent\n")
    assert revert_turn(workspace, turn_id)["paths"] == ["README"]
    assert [repo.read(name) for name in ("README", "pkg/README", "pkg/x.log")] == [
        "agent\n",
        "inner\n",
        "agent\n",
    ]


def test_our_own_stores_inside_the_workspace_are_skipped(server, database):
    workspace = server.open(database.parent)
    with record_turn(workspace) as turn_id:
        (database.parent / "a").write_text("agent\n")
    assert (get_changes(workspace, turn_id), get_uncaptured_reasons(workspace, turn_id)) == (
        {"a": "added"},
        {},
    )


def test_a_turn_in_an_untrusted_project_has_no_checkpoint(server, repo):
    workspace = server.open(repo, trusted=False)
    with record_turn(workspace) as turn_id:
        repo.write("a", "text\n")
    assert workspace.call("turn/changes", turnId=turn_id)["checkpoint"] is None
    assert count_blobs(server.database) == 0
    server.open(repo)
    assert workspace.expect_error("turn/revert", turnId=turn_id).code == "NOT_SUPPORTED"


def test_a_client_that_leaves_ends_its_turn_with_a_checkpoint(start_server, repo):
    workspace = start_server().open(repo)
    turn_id = workspace.start_turn()["id"]
    repo.write("a", "agent\n")
    workspace.server.close()
    repo.write("mine", "mine\n")
    assert revert_turn(workspace.bind_to(start_server()), turn_id)["paths"] == ["a"]


def test_a_turn_ends_even_if_its_workspace_is_gone(workspace, repo):
    with record_turn(workspace) as turn_id:
        shutil.rmtree(repo.path)
    assert workspace.server.call("turn/read", turnId=turn_id)["turn"]["status"] == "completed"


def test_only_what_changed_is_stored_and_the_store_is_private(server, repo, tmp_path):
    repo.commit({f"file{number}": f"{number}\n" for number in range(50)})
    workspace = server.open(repo)
    with record_turn(workspace):
        assert count_blobs(server.database) == 50
        repo.write("file7", "agent\n")
    shutil.copytree(repo.path, tmp_path / "copy")
    with record_turn(server.open(tmp_path / "copy")), record_turn(workspace):
        assert count_blobs(server.database) == 51
    directory = server.database.with_name("workbench.sqlite3-data") / "checkpoints"
    assert (directory.stat().st_mode & 0o777, (directory / "checkpoints.sqlite3").stat().st_mode & 0o777) == (
        0o700,
        0o600,
    )


def test_checkpoints_are_kept_for_thirty_days(server, repo):
    workspace, turns = server.open(repo), []
    repo.write("a", "start\n")
    for name in ("a", "a", "b"):
        with record_turn(workspace) as turn_id:
            repo.write(name, f"{turn_id}\n")
        turns.append(turn_id)
    with open_checkpoint_store(server.database) as store:
        for turn_id, days in zip(turns, (31, 29), strict=False):
            store.execute("UPDATE turns SET used_at = used_at - ? WHERE id = ?", (days * DAY, turn_id))
            store.execute(
                "UPDATE checkpoints SET created_at = created_at - ? WHERE turn = ?", (days * DAY, turn_id)
            )
        store.execute("UPDATE upkeep SET pruned_at = 0")
    with record_turn(workspace):
        pass

    assert "30 days" in workspace.expect_error("turn/revert", turnId=turns[0]).message
    assert count_blobs(server.database) == 3
    revert_turn(workspace, turns[1])
    assert repo.read("a") == f"{turns[0]}\n"


def test_a_corrupt_copy_is_never_written_back(server, repo):
    workspace = server.open(repo)
    repo.write("a", "one\n")
    with record_turn(workspace) as turn_id:
        repo.write("a", "two\n")
    with open_checkpoint_store(server.database) as store:
        store.execute("UPDATE blobs SET data = x'00'")
    assert "damaged" in workspace.expect_error("turn/revert", turnId=turn_id).message
    assert repo.read("a") == "two\n"


def test_a_store_from_a_newer_release_is_left_unchanged(start_server, repo, database):
    workspace = start_server().open(repo)
    with record_turn(workspace):
        pass
    with open_checkpoint_store(database) as store:
        store.execute("PRAGMA user_version = 99")
    assert (
        "newer Workbench"
        in workspace.bind_to(start_server()).expect_error("turn/start", prompt="p", messageId="m").message
    )


def test_a_workspace_past_the_size_limit_is_refused_before_it_is_read(workspace, repo):
    for number in range(257):
        os.truncate(repo.write(f"data/{number}", ""), OVER_THE_LIMIT - 1)
    error = workspace.expect_error("turn/start", prompt="Work", messageId="m")
    assert error.code == "FILE_TOO_LARGE"
    assert ".gitignore" in error.message
    assert workspace.call("turn/list")["turns"] == []


def test_a_file_is_captured_from_when_it_is_tracked(workspace, repo):
    repo.commit({".gitignore": "*.log\n"})
    repo.write("a.log", "one\n")
    with record_turn(workspace):
        repo.git("add", "--force", "a.log")
    with record_turn(workspace) as turn_id:
        repo.write("a.log", "two\n")
    assert get_changes(workspace, turn_id) == {"a.log": "modified"}


def test_the_limit_on_one_file_is_exact(workspace, repo):
    content = os.urandom(OVER_THE_LIMIT - 1)
    repo.write("large", content)
    with record_turn(workspace) as turn_id:
        (repo / "large").unlink()
    revert_turn(workspace, turn_id)
    assert (repo / "large").read_bytes() == content


def test_a_checkpoint_that_is_truncated_short_loses_nothing(start_server, repo, database):
    names = [f"d{number % 7}/{number}" for number in range(6500)]
    for name in names:
        repo.write(name, "before")
    workspace = start_server().open(repo)
    turn_id = workspace.start_turn()["id"]
    for name in names:
        repo.write(name, "after")
    workspace.send("turn/complete", turnId=turn_id)
    with open_checkpoint_store(database) as store:
        wait_until(lambda: store.execute("SELECT count(*) FROM steps").fetchone()[0])
    workspace.server.kill()
    workspace = workspace.bind_to(start_server())
    assert workspace.call("turn/changes", turnId=turn_id)["fileCount"] == len(names)
    workspace.call("turn/revert", turnId=turn_id, paths=[names[0], names[6]])
    assert [repo.read(name) for name in names[:7]] == ["before", *["after"] * 5, "before"]
