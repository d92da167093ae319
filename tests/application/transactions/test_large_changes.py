"""Changes of so many files that they are written in batches."""

import os

import pytest

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.writing import FileEdit
from core.application.transactions.file_edits import apply_edits
from protocol.errors import WorkbenchError


def test_a_large_revert_reports_progress_and_can_be_undone(workspace, repo):
    names = [f"{number // 100}/{number}.txt" for number in range(1100)]
    repo.commit(dict.fromkeys(names, "old\n"))
    turn = workspace.start_turn()
    for name in names:
        repo.write(name, f"new in {name}\n")
    workspace.call("turn/complete", turnId=turn["id"])
    edited = repo.take_snapshot()
    undo_id = workspace.call("turn/revert", turnId=turn["id"])["undoId"]
    assert repo.get_status() == []
    for count in (500, 1100):
        progress = workspace.server.wait_for_notification(
            "change.progress", lambda params, count=count: params["completedCount"] == count
        )
        assert (progress["requestMethod"], progress["totalCount"]) == ("turn/revert", 1100)
    workspace.undo(undo_id)
    assert repo.take_snapshot() == edited


def test_a_file_that_changes_during_a_batch_is_kept_and_no_temporary_file_remains(tmp_path):
    root = tmp_path / "root"
    root.mkdir()
    names = [f"{number:02}" for number in range(40)]
    for name in names:
        (root / name).write_text("old")
    applied_steps = []
    with ConfinedDirectory(bytes(root)) as confined:
        state = confined.read_state(b"00")
        edits = [FileEdit(name.encode(), state, state, lambda: [b"new"]) for name in names]
        (root / "30").write_text("the user's")
        with pytest.raises(WorkbenchError, match="30"):
            apply_edits(confined, edits, (), "undo_1", applied_steps)
    assert applied_steps == edits[:30]
    assert sorted(os.listdir(root)) == names
    assert [(root / name).read_text() for name in names[29:32]] == ["new", "the user's", "old"]
