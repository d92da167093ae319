import contextlib
import hashlib
import random
import sqlite3
import time

import pytest

from tests.support.scale import SCALE
from tests.support.server import ServerError


def write_file(workspace, repo, path, content):
    expected = hashlib.sha256((repo / path).read_bytes()).hexdigest() if (repo / path).exists() else None
    return workspace.call("file/write", path=path, content=content, expectedSha256=expected)["undoId"]


def undo_database(server):
    return contextlib.closing(
        sqlite3.connect(f"{server.database}-data/undo/undo.sqlite3", isolation_level=None)
    )


def test_undo_works_after_a_restart_and_keeps_nothing_in_the_repository(start_server, repo):
    repo.commit({"a": "1\n"})
    large = random.Random(0).randbytes(3_000_000)
    repo.write("a", large)
    objects = repo.git("count-objects")
    workspace = start_server().open(repo)
    undo_id = workspace.discard("a")
    workspace.server.kill()
    assert (repo.git("count-objects"), repo.git("for-each-ref", "--format=%(refname)")) == (
        objects,
        "refs/heads/main",
    )
    workspace = workspace.bind_to(start_server())
    (entry,) = workspace.call("undo/list")["entries"]
    assert (entry["id"], entry["paths"], entry["operation"]) == (undo_id, ["a"], "git/discard")
    workspace.undo(undo_id)
    assert (repo / "a").read_bytes() == large


def test_undo_never_overwrites_later_work_unless_told_and_then_keeps_it(workspace, repo):
    repo.write("a", "first")
    undo_id = write_file(workspace, repo, "a", "second")
    repo.write("a", "later work")
    assert workspace.expect_error("undo/apply", undoId=undo_id).code == "FILE_CHANGED"
    redo_id = workspace.undo(undo_id, overwrite=True)
    assert repo.read("a") == "first"
    assert "undone already" in workspace.expect_error("undo/apply", undoId=undo_id).message
    workspace.undo(redo_id)
    assert repo.read("a") == "later work"


def test_undo_without_an_id_walks_back_through_history(workspace, repo):
    for content in "abc":
        write_file(workspace, repo, "new/directory/f", content)
    for content in "ba":
        workspace.call("undo/apply")
        assert repo.read("new/directory/f") == content
    workspace.call("undo/apply")
    assert not (repo / "new").exists()
    assert "nothing to undo" in workspace.expect_error("undo/apply").message
    entries = [entry for page in workspace.iter_pages("undo/list", limit=4) for entry in page["entries"]]
    assert [entry["undoes"] for entry in entries[:3]] == [entry["id"] for entry in entries[:2:-1]]


def test_undo_without_an_id_skips_what_was_reversed_by_hand(workspace, repo):
    write_file(workspace, repo, "first", "1")
    write_file(workspace, repo, "second", "2")
    (repo / "second").unlink()
    assert workspace.call("undo/apply")["summary"] == "Create first"


def test_an_entry_belongs_to_its_workspace(workspace, repo, tmp_path):
    undo_id = write_file(workspace, repo, "a", "x")
    (tmp_path / "other").mkdir()
    other = workspace.server.open(tmp_path / "other")
    assert other.call("undo/list")["entries"] == []
    assert other.expect_error("undo/apply", undoId=undo_id).code == "INVALID_REQUEST"


@pytest.mark.parametrize("aging", ["created_at = '2020-01-01T00:00:00Z'", f"byte_size = {5 << 30}"])
def test_old_entries_are_pruned_by_age_and_by_size(start_server, repo, aging):
    workspace = start_server().open(repo)
    old, recent = write_file(workspace, repo, "a", "1"), write_file(workspace, repo, "a", "2")
    with undo_database(workspace.server) as store:
        store.execute(f"UPDATE entries SET {aging} WHERE id = ?", [old])
    workspace = workspace.bind_to(start_server())
    newest = write_file(workspace, repo, "a", "3")
    assert [entry["id"] for entry in workspace.call("undo/list")["entries"]] == [newest, recent]


def test_a_corrupt_copy_is_never_written(server, repo):
    repo.write("a", "original")
    workspace = server.open(repo)
    undo_id = write_file(workspace, repo, "a", "new")
    with undo_database(server) as store:
        store.execute("UPDATE bodies SET content = CAST('garbage!' AS BLOB)")
    assert "damaged" in workspace.expect_error("undo/apply", undoId=undo_id).message
    assert repo.read("a") == "new"


KILLS = 10 * SCALE


@pytest.mark.timeout(60 + 5 * KILLS)
def test_sigkill_leaves_old_or_new_content_and_loses_nothing(start_server, repo):
    rng = random.Random(7)
    committed = "committed\n" * 10_000
    repo.commit({"a": committed})
    workspace = start_server().open(repo)
    for round_number in range(KILLS):
        acknowledged = write_file(workspace, repo, "acknowledged", str(round_number))
        old, new = (f"{name} {round_number}\n" * 8000 for name in ("old", "new"))
        repo.write("a", old)
        if round_number % 2:
            repo.git("add", "a")
            new, method, params = committed, "git/discard", {"expectedRevision": workspace.get_revision("a")}
        else:
            method, params = (
                "file/write",
                {"content": new, "expectedSha256": hashlib.sha256(old.encode()).hexdigest()},
            )
        # Time one complete run, to scale the random delay.
        start_time = time.perf_counter()
        undo_id = workspace.call(method, path="a", **params)["undoId"]
        duration = time.perf_counter() - start_time
        workspace.undo(undo_id)
        before = repo.take_snapshot()
        workspace.send(method, path="a", **params)
        # The delay is the test input: it selects the point of the crash.
        time.sleep(rng.uniform(0.3, 1) * duration)
        workspace.server.kill()
        assert repo.read("a") in (old, new)
        workspace = workspace.bind_to(start_server())
        entries = workspace.call("undo/list")["entries"]
        assert acknowledged in [entry["id"] for entry in entries] and repo.read("acknowledged") == str(
            round_number
        )
        if entries[0]["undoes"] != undo_id:
            with contextlib.suppress(ServerError):
                workspace.undo(entries[0]["id"])
        assert repo.take_snapshot() == before


def test_undo_leaves_a_file_as_private_as_it_has_since_been_made(workspace, repo):
    repo.write("keys", "old", 0o644)
    undo_id = write_file(workspace, repo, "keys", "new")
    (repo / "keys").chmod(0o600)
    workspace.undo(undo_id)
    assert repo.take_snapshot()["tree"]["keys"] == ("0o100600", b"old")


def test_an_entry_as_version_0_1_stored_it_is_undone(server, repo):
    repo.write("a", "work")
    workspace = server.open(repo)
    undo_id = workspace.discard("a")
    digest = hashlib.sha256(b"work").hexdigest()
    step = f'["a",["file",384,4,"{digest}"],null,[0,4]]'
    manifest = '{"files":[' + step + '],"staged":[],"moves":[],"blobs":{},"context":{}}'
    with undo_database(server) as database:
        database.execute("UPDATE bodies SET manifest = ?", [manifest])
    workspace.undo(undo_id)
    assert repo.take_snapshot()["tree"] == {"a": ("0o100600", b"work")}


def test_undo_finds_an_entry_behind_a_thousand_that_no_longer_apply(server, repo):
    workspace = server.open(repo)
    write_file(workspace, repo, "first", "1")
    obsolete_id = write_file(workspace, repo, "second", "2")
    (repo / "second").unlink()
    with undo_database(server) as store:
        store.execute("BEGIN")
        store.execute("CREATE TEMP TABLE copy AS SELECT * FROM entries WHERE id = ?", [obsolete_id])
        for number in range(1000):
            store.execute("UPDATE copy SET id = ?, position = position + 1", [f"undo_{number}"])
            store.execute("INSERT INTO entries SELECT * FROM copy")
        store.execute(
            "INSERT INTO bodies SELECT entries.id, manifest, content FROM entries, bodies"
            " WHERE bodies.id = ? AND entries.id NOT IN (SELECT id FROM bodies)",
            [obsolete_id],
        )
        store.execute("COMMIT")
    assert workspace.call("undo/apply")["summary"] == "Create first"


@pytest.fixture
def revert_id(workspace, repo):
    """The undo id of the revert of a Turn that changed the first line of `a`, `b` and `c`."""
    repo.commit(dict.fromkeys("abc", "1\n2\n3\n4\n"))
    turn_id = workspace.start_turn()["id"]
    for path in "abc":
        repo.write(path, "turn\n2\n3\n4\n")
    workspace.call("turn/complete", turnId=turn_id)
    return workspace.call("turn/revert", turnId=turn_id)["undoId"]


def test_undoing_a_revert_merges_with_later_edits(workspace, repo, revert_id):
    for path in "ab":
        repo.write(path, "1\n2\n3\nuser\n")
    result = workspace.call("undo/apply", undoId=revert_id)
    assert result["merged"] == ["a", "b"]
    assert list(map(repo.read, "abc")) == ["turn\n2\n3\nuser\n"] * 2 + ["turn\n2\n3\n4\n"]
    repo.write("a", "turn\n2\n3\nlater\n")
    workspace.undo(result["undoId"])
    assert list(map(repo.read, "abc")) == ["1\n2\n3\nlater\n", "1\n2\n3\nuser\n", "1\n2\n3\n4\n"]


def test_a_conflicting_undo_names_every_file_that_overwrite_would_replace(workspace, repo, revert_id):
    repo.write("a", "1\n2\n3\nuser\n")
    repo.write("b", "user\n2\n3\n4\n")
    (repo / "c").unlink()
    before, refusal = repo.take_snapshot(), workspace.expect_error("undo/apply", undoId=revert_id)
    assert (refusal.details["paths"], repo.take_snapshot()) == (["a", "b", "c"], before)
    assert refusal.message.startswith("a, b, c have changed since, and the undo conflicts in b")
    redo_id = workspace.undo(revert_id, overwrite=True)
    assert list(map(repo.read, "abc")) == ["turn\n2\n3\n4\n"] * 3
    workspace.undo(redo_id)
    assert repo.take_snapshot() == before
