import pytest

from tests.support.random_edits import apply_edit


@pytest.mark.parametrize(("staged_path", "committed_path"), [("d/e", "d"), ("d", "d/e")])
def test_a_committed_file_directory_swap_over_staged_work_reverts(
    workspace, repo, staged_path, committed_path
):
    repo.commit()
    repo.write(staged_path, "user\n")
    repo.git("add", staged_path)
    turn_id = workspace.start_turn()["id"]
    apply_edit(repo, "write", committed_path, None, "agent\n")
    repo.commit()
    workspace.call("turn/complete", turnId=turn_id)

    workspace.call("turn/revert", turnId=turn_id)
    assert repo.read(staged_path) == "user\n"
    assert repo.git("ls-files") == committed_path
