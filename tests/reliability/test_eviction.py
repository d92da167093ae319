"""At a store's size or age limit the oldest entries are evicted, and the others still restore exactly."""

import random
import time

import pytest

from core.adapters.checkpoints import pruning
from protocol.limits import MAX_UNDO_STORE_BYTES
from tests.application.turns.test_timeline import prune_store
from tests.application.undo.test_undo import undo_database
from tests.support.checkpoints import create_checkpoint, list_checkpoints, restore_checkpoint
from tests.support.turns import get_changes, open_checkpoint_store, record_turn, revert_turn

DAY_SECONDS = 86_400


@pytest.mark.parametrize("limit", ["size", "age"])
def test_undo_entries_are_evicted_oldest_first(start_server, repo, limit):
    repo.commit({"a": "committed\n"})
    workspace, rng, contents = start_server().open(repo), random.Random(0), {}
    # The store holds a small backup in its database, and a large one in a pack file.
    for size in (100, 2_000_000, 100, 2_000_000):
        content = repo.write("a", rng.randbytes(size)).read_bytes()
        contents[workspace.discard("a")] = content
    undo_ids = list(contents)
    with undo_database(workspace.server) as store:
        if limit == "size":
            store.execute("UPDATE entries SET byte_size = ?", [MAX_UNDO_STORE_BYTES * 2 // 5])
        else:
            for undo_id, days in zip(undo_ids, (40, 30.1, 29.9, 1), strict=True):
                created_at = time.strftime("%FT%TZ", time.gmtime(time.time() - days * DAY_SECONDS))
                store.execute("UPDATE entries SET created_at = ? WHERE id = ?", [created_at, undo_id])
    # A server prunes after its first change.
    workspace = workspace.bind_to(start_server())
    newest_id = workspace.call("file/write", path="b", content="b", expectedSha256=None)["undoId"]

    assert [entry["id"] for entry in workspace.call("undo/list")["entries"]] == [newest_id, *undo_ids[:1:-1]]
    for undo_id in undo_ids[:2]:
        error = workspace.expect_error("undo/apply", undoId=undo_id)
        assert (error.details["reason"], repo.read("a")) == ("nothing_to_undo", "committed\n")
        assert undo_id in error.message
    for undo_id in undo_ids[2:]:
        workspace.undo(undo_id, overwrite=True)
        assert (repo / "a").read_bytes() == contents[undo_id]


@pytest.mark.parametrize("limit", ["size", "age"])
def test_checkpoints_and_turns_are_evicted_oldest_first(server, repo, monkeypatch, limit):
    repo.commit({".gitignore": "dev.db\n", "unchanged": "unchanged\n"})
    workspace, rng, snapshots, turn_ids = server.open(repo), random.Random(0), {}, []
    for number in range(6):
        with record_turn(workspace) as turn_id:
            repo.git("add", repo.write("staged", f"staged {number}\n"))
            repo.write("staged", rng.randbytes(100_000))
            repo.write("dev.db", f"ignored {number}\n")
            repo.write(f"added/{number}", f"{number}\n")
        turn_ids.append(turn_id)
        snapshots[create_checkpoint(workspace)] = repo.take_snapshot()
    checkpoint_ids = list(snapshots)
    if limit == "size":
        monkeypatch.setattr(pruning, "MAX_CHECKPOINT_STORE_BYTES", 600_000)
    else:
        with open_checkpoint_store(server.database) as store:
            query = "SELECT created_at FROM checkpoints WHERE id = ?"
            (cutoff_time,) = store.execute(query, [checkpoint_ids[2]]).fetchone()
            for table, column in (("checkpoints", "created_at"), ("turns", "used_at")):
                store.execute(
                    f"UPDATE {table} SET {column} = {column} - iif({column} <= ?, 31, 29) * ?",
                    [cutoff_time, DAY_SECONDS],
                )
    prune_store(server.database)

    retained_ids = [entry["id"] for entry in list_checkpoints(workspace) if entry["reason"] == "manual"][::-1]
    evicted_count = len(checkpoint_ids) - len(retained_ids)
    assert 2 <= evicted_count <= 4 and retained_ids == checkpoint_ids[evicted_count:]
    for method in ("checkpoint/restore", "git/diff"):
        error = workspace.expect_error(method, checkpointId=checkpoint_ids[0])
        assert checkpoint_ids[0] in error.message and "30 days" in error.message
    assert workspace.expect_error("turn/revert", turnId=turn_ids[0]).details["reason"] == "no_checkpoint"
    assert get_changes(workspace, turn_ids[-1])["added/5"] == "added"
    revert_turn(workspace, turn_ids[-1])
    assert repo.take_snapshot() == snapshots[checkpoint_ids[-2]]
    for checkpoint_id in retained_ids:
        restore_checkpoint(workspace, checkpoint_id)
        assert repo.take_snapshot() == snapshots[checkpoint_id]
