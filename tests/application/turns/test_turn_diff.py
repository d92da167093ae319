import pytest

from tests.support.turns import LINES, get_changes, record_turn, replace_text, run_shell_turn


def list_edits(file):
    lines = (line for hunk in file["hunks"] for line in hunk["lines"])
    return [(line["kind"], line["text"]) for line in lines if line["kind"] != "context"]


def test_the_diff_shows_just_the_turn_while_it_runs_and_after_a_commit(start_server, repo):
    repo.commit({"a": LINES, "b": LINES})
    replace_text(repo, "a", "line 2\n", "mine before\n")
    repo.write("untracked", "mine\n")
    workspace = start_server().open(repo)
    watcher = workspace.bind_to(start_server())
    with record_turn(workspace) as turn_id:
        assert watcher.get_diff(turnId=turn_id) == {}
        replace_text(repo, "a", "line 10\n", "agent\n")
        repo.write("b", "for a moment\n")
        assert list(watcher.get_diff(turnId=turn_id)) == ["a", "b"]
        assert watcher.call("turn/changes", turnId=turn_id)["checkpoint"] == "running"
        repo.commit({"b": LINES, "c": "new\n"})
    replace_text(repo, "a", "line 20\n", "mine after\n")

    diff = watcher.get_diff(turnId=turn_id)
    assert {path: file["status"] for path, file in diff.items()} == {"a": "modified", "c": "added"}
    assert list_edits(diff["a"]) == [("deletion", "line 10"), ("addition", "agent")]
    assert list(workspace.get_diff(turnId=turn_id, path="c")) == ["c"]


def test_the_diff_says_what_hunks_cannot_show(workspace, repo):
    repo.git("config", "core.autocrlf", "true")
    repo.commit({"ends": "one\n", "moved": LINES, "binary": b"\0a", "private": "key\n"})
    (repo / "private").chmod(0o600)
    with record_turn(workspace) as turn_id:
        repo.write("ends", "one\r\n")
        repo.write("binary", b"\0b")
        (repo / "moved").unlink()
        repo.write("renamed", LINES + "more\n")
        (repo / "private").chmod(0o644)

    diff = workspace.get_diff(turnId=turn_id)
    assert diff["ends"]["notes"] == ["Only the line ends changed, from LF to CRLF."]
    assert diff["binary"]["binary"]
    assert diff["private"]["notes"] == ["The mode changed from 100600 to 100644."]
    assert (diff["renamed"]["originalPath"], list_edits(diff["renamed"])) == ("moved", [("addition", "more")])


def test_a_large_turn_is_paged_without_a_repository(shared_server, tmp_path):
    workspace = shared_server.open(tmp_path)
    names = [f"{number:04}" for number in range(1200)]
    with record_turn(workspace) as turn_id:
        for name in names:
            (tmp_path / name).write_text(name + "\n")
    for method in ("git/diff", "turn/changes"):
        pages = workspace.iter_pages(method, turnId=turn_id, limit=400)
        assert [file["path"] for page in pages for file in page["files"]] == names
    assert workspace.expect_error("git/diff", turnId=turn_id).code == "RESPONSE_TOO_LARGE"


def test_the_diff_is_only_for_a_turn_of_this_thread_with_a_checkpoint(shared_server, repo):
    workspace = shared_server.open(repo, trusted=False)
    with record_turn(workspace) as turn_id:
        repo.write("a", "text\n")
    assert get_changes(workspace, turn_id) == {}
    assert workspace.expect_error("git/diff", turnId=turn_id).code == "NOT_SUPPORTED"
    assert shared_server.open(repo).expect_error("git/diff", turnId=turn_id).code == "TURN_NOT_FOUND"


@pytest.mark.parametrize("marked_in", ["working tree", "Turn"])
def test_a_viewed_mark_holds_in_both_diffs_of_the_same_edit(workspace, repo, marked_in):
    repo.commit({"edited": LINES, "deleted": "deleted\n"})
    turn_id = run_shell_turn(
        workspace, repo, "echo agent >> edited; rm deleted; echo new > added; ln -s added link"
    )
    for path, file in workspace.get_diff(**({"turnId": turn_id} if marked_in == "Turn" else {})).items():
        workspace.call("review/mark", path=path, fingerprint=file["fingerprint"])
    for diff in (workspace.get_diff(), workspace.get_diff(turnId=turn_id)):
        assert [file["viewed"] for file in diff.values()] == ["yes"] * 4

    later_id = run_shell_turn(workspace, repo, "echo later >> edited")
    assert workspace.get_diff(turnId=later_id)["edited"]["viewed"] == "changed"
    workspace.call("review/mark", path="edited", fingerprint=workspace.get_diff()["edited"]["fingerprint"])
    assert workspace.get_diff(turnId=later_id)["edited"]["viewed"] == "yes"
