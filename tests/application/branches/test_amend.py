"""Amending the last commit, and undoing that."""


def test_amend_keeps_the_message_and_undo_survives_gc(workspace, repo):
    parent = repo.commit()
    repo.commit({"a.txt": "one\n"}, "Subject\n\n# not a comment")
    original = repo.git("rev-parse", "HEAD")
    repo.write("b.txt", "two\n")
    repo.git("add", "b.txt")
    before = repo.take_snapshot()
    assert workspace.expect_error("git/commit", amend=True, expectedHead=parent).code == "FILE_CHANGED"
    result = workspace.call("git/commit", amend=True, expectedHead=original)
    assert (result["commit"]["subject"], result["commit"]["body"]) == ("Subject", "# not a comment")
    assert result["commit"]["parents"] == [parent]
    assert not repo.get_status()
    repo.prune_objects()
    workspace.undo(result["undoId"])
    assert repo.take_snapshot() == before
    assert repo.git("rev-parse", "HEAD") == original


def test_amend_rewords_from_the_command_line(cli, repo):
    cli("trust")
    repo.commit({"a.txt": "one\n"}, "Tpyo")
    assert "nothing to amend" in cli("commit", "--amend").stderr
    assert "-m" in cli("commit").stderr
    assert cli("commit", "--amend", "-m", "Typo").stdout.startswith("Amended ")
    assert repo.git("log", "-1", "--format=%s") == "Typo"


def test_amend_is_refused_at_a_rebase_conflict(workspace, repo):
    repo.commit({"a.txt": "base\n"})
    repo.git("branch", "other")
    repo.commit({"a.txt": "main\n"})
    repo.git("switch", "other")
    repo.commit({"a.txt": "other\n"})
    repo.git("rebase", "main", check=False)
    repo.git("add", "a.txt")
    assert workspace.expect_error("git/commit", amend=True).details["reason"] == "operation_in_progress"
