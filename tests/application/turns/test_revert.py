import os
import shutil

import pytest

from tests.support.turns import (
    LINES,
    get_changes,
    get_outcomes,
    get_revert_states,
    record_turn,
    replace_text,
    revert_turn,
)


def test_a_revert_restores_every_kind_of_change_and_can_be_undone(workspace, repo):
    repo.commit(
        {"edited": LINES, "deleted": "gone\n", "d/e/deep": "deep\n", "moved": LINES * 2, "tool": "x\n"}
    )
    repo.write("to-folder", "file\n")
    repo.write("to-file/inside", "inside\n")
    repo.write("binary", b"\0\1\2")
    (repo / "link").symlink_to("edited")
    (repo / "empty").mkdir(0o700)
    before = repo.take_snapshot()
    with record_turn(workspace) as turn_id:
        replace_text(repo, "edited", "line 3\n", "three\n")
        (repo / "deleted").unlink()
        shutil.rmtree(repo / "d")
        (repo / "moved").rename(repo / "elsewhere")
        (repo / "tool").chmod(0o755)
        (repo / "to-folder").unlink()
        repo.write("to-folder/child", "child\n")
        shutil.rmtree(repo / "to-file")
        repo.write("to-file", "now a file\n")
        repo.write("binary", b"\0\3")
        (repo / "link").unlink()
        (repo / "link").symlink_to("/etc/passwd")
        (repo / "empty").rmdir()
        repo.write("new/folder/file", "new\n")
    after = repo.take_snapshot()

    preview = revert_turn(workspace, turn_id, dryRun=True)
    assert preview["undoId"] is None
    assert repo.take_snapshot() == after
    done = revert_turn(workspace, turn_id)
    assert done["paths"] == preview["paths"]
    assert done["pathCount"] == 13
    assert repo.take_snapshot() == before
    assert workspace.server.call("turn/read", turnId=turn_id)["turn"]["revertUndoId"] == done["undoId"]
    repeated = revert_turn(workspace, turn_id)
    assert (repeated["paths"], repeated["fileCount"], repeated["undoId"]) == ([], 0, None)
    assert get_outcomes(repeated) == dict.fromkeys(get_outcomes(done), "already_reverted")
    assert get_revert_states(workspace, turn_id)[0] == "reverted"

    workspace.undo(done["undoId"])
    assert repo.take_snapshot() == after
    assert get_revert_states(workspace, turn_id) == ("applied", dict.fromkeys(get_outcomes(done), "applied"))


def test_earlier_and_later_edits_stay_in_the_same_file(workspace, repo):
    repo.commit({"a": LINES})
    replace_text(repo, "a", "line 2\n", "mine before\n")
    with record_turn(workspace) as first:
        replace_text(repo, "a", "line 10\n", "first Turn\n")
    with record_turn(workspace):
        replace_text(repo, "a", "line 20\n", "second Turn\n")
    replace_text(repo, "a", "line 29\n", "mine after\n")
    repo.write("made-later", "by a script\n")
    (repo / "a").chmod(0o750)

    assert revert_turn(workspace, first)["merged"] == ["a"]
    expected = LINES.replace("line 2\n", "mine before\n").replace("line 20\n", "second Turn\n")
    assert repo.read("a") == expected.replace("line 29\n", "mine after\n")
    assert (repo / "a").stat().st_mode & 0o777 == 0o750
    assert repo.read("made-later") == "by a script\n"


@pytest.mark.parametrize(
    ("in_turn", "later"),
    [
        (LINES.replace("line 5\n", "agent\n"), LINES.replace("line 5\n", "mine\n")),
        (LINES.replace("line 5\n", "agent\n"), None),
        (None, "made again\n"),
        ("\0agent" + LINES, "\0agent" + LINES + "mine"),
    ],
    ids=["same line", "deleted since", "made again", "binary"],
)
@pytest.mark.parametrize("dry_run", [True, False])
def test_a_conflict_names_the_files_and_changes_nothing(workspace, repo, in_turn, later, dry_run):
    def set_content(content):
        repo.write("a", content) if content else (repo / "a").unlink()

    repo.commit({"a": LINES, "b": LINES})
    with record_turn(workspace) as turn_id:
        set_content(in_turn)
        repo.write("b", "agent\n")
        repo.write("c", "agent\n")
    set_content(later)
    repo.write("c", "agent\nand mine\n")
    before = repo.take_snapshot()

    error = workspace.expect_error("turn/revert", turnId=turn_id, dryRun=dry_run)
    assert (error.code, error.details["paths"]) == ("CONFLICT", ["a", "c"])
    assert "a, c" in error.message
    assert repo.take_snapshot() == before
    assert revert_turn(workspace, turn_id, paths=["b"])["paths"] == ["b"]
    assert repo.read("b") == LINES


def test_paths_choose_files_and_directories_literally(workspace, repo):
    non_utf8_name = os.fsdecode(b"-caf\xe9 \n")
    with record_turn(workspace) as turn_id:
        for name in ("log[1].txt", "log1.txt", ":x", "d/one", "d/two", "e/one", "e/two", non_utf8_name):
            repo.write(name, f"{name!r}\n")
    wire_name = next(iter(get_changes(workspace, turn_id)))

    assert revert_turn(workspace, turn_id, paths=[])["undoId"] is None
    assert workspace.expect_error("turn/revert", turnId=turn_id, paths=["d", "typo"]).details == {
        "paths": ["typo"]
    }
    assert (
        workspace.expect_error("turn/revert", turnId=turn_id, paths=["../x"]).code == "WORKSPACE_OUT_OF_SCOPE"
    )
    revert_turn(workspace, turn_id, paths=["log[1].txt", ":x", "d", "e/one", wire_name])
    assert sorted(repo.take_snapshot()["tree"]) == ["e", "e/two", "log1.txt"]
    revert_turn(workspace, turn_id, paths=["e/two"])
    assert sorted(repo.take_snapshot()["tree"]) == ["log1.txt"]


def test_a_later_edit_follows_a_file_back_to_its_old_name(workspace, repo):
    repo.commit({"old/name": LINES})
    with record_turn(workspace) as turn_id:
        shutil.rmtree(repo / "old")
        repo.write("new/name", LINES.replace("line 1\n", "agent\n"))
    replace_text(repo, "new/name", "line 20\n", "mine\n")

    assert workspace.call("turn/changes", turnId=turn_id)["files"] == [
        {
            "path": "new/name",
            "originalPath": "old/name",
            "status": "renamed",
            "revertState": "applied",
            "shared": False,
        }
    ]
    assert revert_turn(workspace, turn_id, paths=["new/name"])["paths"] == ["new/name", "old/name"]
    assert repo.read("old/name") == LINES.replace("line 20\n", "mine\n")
    assert not (repo / "new").exists()


def test_a_move_is_not_reversed_onto_a_new_file(workspace, repo):
    repo.commit({"old": LINES})
    with record_turn(workspace) as turn_id:
        (repo / "old").rename(repo / "new")
    repo.write("old", "mine\n")
    assert workspace.expect_error("turn/revert", turnId=turn_id).details == {"paths": ["new"]}
    assert repo.read("old") == "mine\n"


def test_a_directory_with_later_files_in_it_stays(workspace, repo):
    repo.write("was-a-file", "text\n")
    with record_turn(workspace) as turn_id:
        repo.write("made/by-agent", "agent\n")
        (repo / "was-a-file").unlink()
        repo.write("was-a-file/by-agent", "other\n")
    repo.write("made/mine", "mine\n")
    repo.write("was-a-file/mine", "mine\n")

    error = workspace.expect_error("turn/revert", turnId=turn_id, dryRun=True)
    assert error.code == "CONFLICT"
    assert "was-a-file/mine" in error.message
    revert_turn(workspace, turn_id, paths=["made"])
    assert os.listdir(repo / "made") == ["mine"]


def test_a_symlink_swapped_in_leads_no_revert_out_of_the_workspace(workspace, repo, tmp_path):
    repo.commit({"d/deleted": "inside\n"})
    with record_turn(workspace) as turn_id:
        (repo / "d/deleted").unlink()
        repo.write("d/made", "agent\n")
    (repo / "d").rename(tmp_path / "outside")
    (repo / "d").symlink_to(tmp_path / "outside")

    assert workspace.expect_error("turn/revert", turnId=turn_id).code == "CONFLICT"
    assert os.listdir(tmp_path / "outside") == ["made"]


def test_each_file_has_its_own_revert_state(workspace, repo):
    repo.commit(dict.fromkeys("abc", LINES))
    with record_turn(workspace) as turn_id:
        for name in "abc":
            replace_text(repo, name, "line 5\n", "agent\n")
    replace_text(repo, "a", "line 20\n", "mine\n")

    first = revert_turn(workspace, turn_id, paths=["a"])
    partly_reverted = ("partly_reverted", {"a": "reverted", "b": "applied", "c": "applied"})
    assert (get_outcomes(first), get_revert_states(workspace, turn_id)) == ({"a": "merged"}, partly_reverted)
    assert workspace.call("turn/changes", turnId=turn_id, limit=1)["revertedCount"] == 1
    redo_id = workspace.call("undo/apply", undoId=first["undoId"])["undoId"]
    assert get_revert_states(workspace, turn_id)[0] == "applied"
    workspace.undo(redo_id)
    replace_text(repo, "a", "line 5\n", "mine, on the reverted line\n")
    assert get_revert_states(workspace, turn_id) == partly_reverted

    repo.git("checkout", "b")
    rest = revert_turn(workspace, turn_id)
    assert get_outcomes(rest) == {"a": "already_reverted", "b": "already_reverted", "c": "reverted"}
    assert (rest["fileCount"], get_revert_states(workspace, turn_id)[0]) == (1, "reverted")


@pytest.mark.parametrize("new_name", ["new/{}/index.js", "flat/module{}.ts"])
def test_a_later_edit_follows_one_of_510_moved_and_edited_files(workspace, repo, new_name):
    contents = {number: f"import old\n{LINES}export {number}\n" for number in range(510)}
    for number, content in contents.items():
        repo.write(f"old/{number}/index.js", content)
    with record_turn(workspace) as turn_id:
        shutil.rmtree(repo / "old")
        for number, content in contents.items():
            repo.write(new_name.format(number), content.replace("import old", "import new"))
    replace_text(repo, new_name.format(77), "line 20\n", "mine\n")

    assert revert_turn(workspace, turn_id)["merged"] == ["old/77/index.js"]
    contents[77] = contents[77].replace("line 20\n", "mine\n")
    assert {number: repo.read(f"old/{number}/index.js") for number in contents} == contents


@pytest.mark.parametrize("content", ["", "equal\n"])
def test_a_later_edit_follows_the_right_one_of_two_equal_files(workspace, repo, content):
    repo.commit({"a/__init__.py": content, "b/__init__.py": content})
    with record_turn(workspace) as turn_id:
        (repo / "a").rename(repo / "z")
        (repo / "b").rename(repo / "y")
    repo.write("z/__init__.py", "mine\n")
    revert_turn(workspace, turn_id)
    assert (repo.read("a/__init__.py"), repo.read("b/__init__.py")) == ("mine\n", content)


def test_a_revert_needs_trust_an_idle_workspace_and_an_ended_turn(start_server, repo):
    workspace = start_server().open(repo)
    with record_turn(workspace) as first:
        repo.write("a", "agent\n")
    with record_turn(workspace) as second:
        assert workspace.expect_error("turn/revert", turnId=second).code == "CONFLICT"
        assert workspace.bind_to(start_server()).expect_error("turn/revert", turnId=first).code == "CONFLICT"
    assert workspace.server.open(repo).expect_error("turn/revert", turnId=first).code == "TURN_NOT_FOUND"
    workspace.server.call("project/update", projectId=workspace.project_id, trustState="untrusted")
    assert workspace.expect_error("turn/revert", turnId=first).code == "PERMISSION_DENIED"
    assert repo.read("a") == "agent\n"


def test_a_recovered_turn_is_reverted_only_by_named_paths(start_server, repo):
    workspace = start_server().open(repo)
    turn_id = workspace.start_turn()["id"]
    repo.write("by-agent", "agent\n")
    workspace.server.kill()
    repo.write("mine", "mine\n")
    workspace = workspace.bind_to(start_server())

    assert workspace.call("turn/changes", turnId=turn_id)["checkpoint"] == "recovered"
    repo.write("later-still", "later\n")
    assert get_changes(workspace, turn_id) == {"by-agent": "added", "mine": "added"}
    error = workspace.expect_error("turn/revert", turnId=turn_id)
    assert error.code == "INVALID_REQUEST"
    assert "`paths`" in error.message
    revert_turn(workspace, turn_id, paths=["by-agent"])
    assert sorted(repo.take_snapshot()["tree"]) == ["later-still", "mine"]
