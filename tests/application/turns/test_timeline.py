import contextlib
import os
import shutil
import time

from core.adapters.checkpoints import pruning
from core.adapters.checkpoints.database import CheckpointDatabase
from tests.application.hooks.terminal_agent import TerminalAgent
from tests.support.checkpoints import (
    create_checkpoint,
    get_changes_since,
    list_checkpoints,
    restore_checkpoint,
)
from tests.support.server import wait_until
from tests.support.turns import (
    open_checkpoint_store,
    record_turn,
    respond_to_approval,
    start_agent_turn,
    wait_for_approval,
    wait_for_turn_end,
)

HOUR = 3600


def prune_store(database):
    store = CheckpointDatabase(database.with_name(f"{database.name}-data") / "checkpoints")
    pruning.prune_checkpoints(store)
    store.close()


def test_checkpoints_are_listed_newest_first_in_pages_and_up_to_a_time(workspace, repo):
    head = repo.commit({"a": "one\n"})
    with record_turn(workspace) as turn_id:
        repo.write("a", "two\n")
        checkpoint_id = create_checkpoint(workspace, label="Halfway")
        (repo / "a").rename(repo / "b")
    checkpoints = [page["checkpoints"][0] for page in workspace.iter_pages("checkpoint/list", limit=1)]
    assert [(entry["reason"], entry["label"], entry["turnId"], entry["head"]) for entry in checkpoints] == [
        ("turn_end", None, turn_id, head),
        ("manual", "Halfway", None, head),
        ("turn_start", None, turn_id, head),
    ]
    assert list_checkpoints(workspace, until=checkpoints[1]["createdAt"]) == checkpoints[1:]
    assert get_changes_since(workspace, checkpoint_id) == {"b": "renamed"}
    assert workspace.expect_error("checkpoint/list", until="soon").code == "INVALID_REQUEST"
    assert "More than one" in workspace.expect_error("git/diff", checkpointId="checkpoint_").message


def test_another_workspace_cannot_read_a_checkpoint(workspace, shared_server, tmp_path):
    checkpoint_id = create_checkpoint(workspace)
    (tmp_path / "other").mkdir()
    other = shared_server.open(tmp_path / "other")
    assert "No checkpoint" in other.expect_error("checkpoint/restore", checkpointId=checkpoint_id).message


def test_a_workspace_that_was_emptied_is_restored(workspace, repo):
    repo.commit({".gitignore": ".env\n", "src/a": "one\n"})
    repo.write(".env", "KEY=secret\n")
    expected, checkpoint_id = repo.take_snapshot()["tree"], create_checkpoint(workspace)
    for name in ("src", ".git"):
        shutil.rmtree(repo / name)
    for name in (".env", ".gitignore"):
        (repo / name).unlink()
    workspace.server.open(repo)
    result = restore_checkpoint(workspace, checkpoint_id)
    assert [notice["kind"] for notice in result["notices"]] == ["index_not_restored"]
    repo.git("init", "-q")
    assert repo.take_snapshot()["tree"] == expected


def test_a_burst_of_edits_in_a_watched_workspace_gets_one_checkpoint(server, repo, tmp_path):
    repo.commit({".gitignore": ".env\n"})
    repo.write(".env", "KEY=secret\n")
    (tmp_path / "untrusted").mkdir()
    workspace, untrusted = server.open(repo), server.open(tmp_path / "untrusted", trusted=False)
    untrusted.call("workspace/watch")
    workspace.call("workspace/watch")
    wait_until(lambda: list_checkpoints(workspace))
    for name in ("a", "b", "../untrusted/a"):
        repo.write(name, "one\n")
    (repo / ".env").unlink()
    wait_until(lambda: len(list_checkpoints(workspace)) == 2)
    after, before = list_checkpoints(workspace)
    assert (after["reason"], get_changes_since(workspace, after["id"])) == ("edit", {})
    assert restore_checkpoint(workspace, before["id"])["paths"] == [".env", "a", "b"]
    assert list_checkpoints(untrusted) == []


def test_an_approved_tool_call_of_an_acp_agent_is_preceded_by_a_checkpoint(agent_workspace, repo):
    turn_id = start_agent_turn(agent_workspace, ["run_shell", "rm draft"])
    approval = wait_for_approval(agent_workspace)
    repo.write("draft", "written during the Turn\n")
    respond_to_approval(agent_workspace, approval, "approved_once")
    wait_for_turn_end(agent_workspace, turn_id)
    checkpoint = list_checkpoints(agent_workspace)[1]
    assert (checkpoint["reason"], checkpoint["label"], checkpoint["turnId"]) == ("tool", "rm draft", turn_id)
    assert restore_checkpoint(agent_workspace, checkpoint["id"])["paths"] == ["draft"]


def test_a_workspace_stays_watched_after_a_hook_has_reported(server, repo, env, database):
    workspace = server.open(repo)
    with contextlib.ExitStack() as cleanup:
        agent = TerminalAgent("claude", repo.path, env | {"WORKBENCH_DATABASE": str(database)})
        cleanup.callback(agent.kill)
        agent.report("UserPromptSubmit", prompt="Work")
        agent.report("Stop")
        wait_until(lambda: "turn_end" in [entry["reason"] for entry in list_checkpoints(workspace)])
        repo.write("mine", "between prompts\n")
        wait_until(lambda: list_checkpoints(workspace)[0]["reason"] == "edit")
    assert get_changes_since(workspace, list_checkpoints(workspace)[0]["id"]) == {}


def test_thinning_retains_the_last_automatic_checkpoint_of_each_interval_intact(server, repo):
    workspace, snapshots = server.open(repo), {}
    interval_start = (time.time() - 5 * HOUR) // 600 * 600
    schedule = [("manual", 0), ("edit", 1), ("tool", 2), ("edit", 3), ("edit", 601), ("edit", 4 * HOUR)]
    for number, (reason, offset) in enumerate(schedule):
        repo.write("shared", f"{number}\n")
        repo.write(f"file{number}", "one\n")
        checkpoint_id = create_checkpoint(workspace)
        snapshots[checkpoint_id] = repo.take_snapshot()
        with open_checkpoint_store(server.database) as store:
            statement = "UPDATE checkpoints SET reason = ?, created_at = ? WHERE id = ?"
            store.execute(statement, (reason, interval_start + offset, checkpoint_id))
    prune_store(server.database)
    retained_ids = [entry["id"] for entry in reversed(list_checkpoints(workspace))]
    assert retained_ids == [list(snapshots)[index] for index in (0, 3, 4, 5)]
    for checkpoint_id in retained_ids:
        restore_checkpoint(workspace, checkpoint_id)
        assert repo.take_snapshot() == snapshots[checkpoint_id]


def test_a_full_store_evicts_automatic_checkpoints_first(server, repo, monkeypatch):
    workspace, content = server.open(repo), os.urandom(100_000)
    repo.commit({".gitignore": "dev.db\n"})
    repo.write("dev.db", content)
    checkpoint_id = create_checkpoint(workspace, label="Retained")
    for _ in range(8):
        repo.write("dev.db", os.urandom(100_000))
        create_checkpoint(workspace)
    with open_checkpoint_store(server.database) as store:
        store.execute("UPDATE checkpoints SET reason = 'edit' WHERE label IS NULL")
    monkeypatch.setattr(pruning, "MAX_CHECKPOINT_STORE_BYTES", 500_000)
    prune_store(server.database)
    assert len(list_checkpoints(workspace)) == 3
    restore_checkpoint(workspace, checkpoint_id, paths=["dev.db"])
    assert (repo / "dev.db").read_bytes() == content
