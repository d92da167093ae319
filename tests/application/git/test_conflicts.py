import pytest

from tests.support.conflicts import create_conflict, create_two_conflicts, make_sections


def resolve(workspace, side, path="a.txt", **params):
    revision = workspace.call("git/conflicts", path=path)["revision"]
    return workspace.call("git/resolve", path=path, side=side, expectedRevision=revision, **params)


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
def test_conflicts_are_resolved_one_at_a_time_and_keep_other_edits(workspace, repo, style):
    repo.git("config", "merge.conflictStyle", style)
    create_two_conflicts(repo)
    repo.write("a.txt", repo.read("a.txt") + "by hand\n")
    before = repo.take_snapshot()
    state = workspace.call("git/conflicts", path="a.txt", index=9)
    assert (state["conflictCount"], state["conflict"]["index"]) == (2, 1)
    assert [state["conflict"][side]["lines"] for side in ("ours", "theirs")] == [["main 3"], ["topic 3"]]
    assert repo.read("a.txt").splitlines()[state["conflict"]["line"] - 1] == "<<<<<<< HEAD"

    first = resolve(workspace, "theirs", conflict=1)
    assert (first["resolved"], repo.get_status()) == (False, ["UU a.txt"])
    stale = {"path": "a.txt", "side": "ours", "conflict": 0, "expectedRevision": state["revision"]}
    assert workspace.expect_error("git/resolve", **stale).code == "FILE_CHANGED"
    second = resolve(workspace, "both", conflict=0)
    assert (second["resolved"], repo.get_status()) == (True, ["M  a.txt"])
    assert (
        repo.read("a.txt") == make_sections("main 1\ntopic 1", "main 2", "topic 3", "topic 4") + "by hand\n"
    )
    workspace.undo(second["undoId"])
    workspace.undo(first["undoId"])
    assert repo.take_snapshot() == before


@pytest.mark.parametrize(("options", "clean_ours"), [((), "main 2"), (("--whole-file",), "2")])
def test_the_command_drops_clean_edits_only_with_whole_file(cli, repo, options, clean_ours):
    create_two_conflicts(repo)
    cli("trust")
    assert cli("resolve", "a.txt", "theirs", *options).returncode == 0
    assert repo.read("a.txt") == make_sections("topic 1", clean_ours, "topic 3", "topic 4")
    assert repo.get_status() == ["M  a.txt"]


@pytest.mark.parametrize(
    ("command", "ours", "theirs", "message"),
    [
        (("merge", "topic"), "main", "topic", "Merge branch 'topic'"),
        (("cherry-pick", "topic"), "main", "topic", "Change on topic"),
        (("rebase", "topic"), "topic", "main", "Change"),
        (("merge", "--squash", "topic"), "main", "the incoming change", "Squashed commit of the following:"),
    ],
)
def test_the_sides_are_named_and_the_message_is_prepared(workspace, repo, command, ours, theirs, message):
    create_two_conflicts(repo, command)
    assert workspace.call("git/conflicts", path="a.txt")["sideNames"] == {"ours": ours, "theirs": theirs}
    suggestion = workspace.call("git/commitMessage")["message"]
    assert (suggestion.splitlines()[0], "Conflicts" in suggestion) == (message, False)


QUOTED_CONFLICT = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n" + make_sections()


@pytest.mark.parametrize(
    ("attributes", "template", "encoding"),
    [
        ("", "top\r\n{}\r\nend\r\n", "utf-8"),
        ("text eol=crlf", "top\r\n{}\r\nend\r\n", "utf-8"),
        ("", "é\n{}", "latin-1"),
        ("", "top\n{0}\n=======\n{0} again\n", "utf-8"),
        ("", QUOTED_CONFLICT + "{}\n", "utf-8"),
        ("conflict-marker-size=12", "top\n{}\n", "utf-8"),
        ("working-tree-encoding=UTF-16LE", "é\n{}\n", "utf-16-le"),
        ("-merge", "top\n{}\n", "utf-8"),
        ("", "\0{}", "utf-8"),
    ],
    ids=["crlf", "eol", "no-newline", "underline", "own-markers", "long", "utf-16", "no-merge", "binary"],
)
def test_a_side_is_taken_byte_for_byte(workspace, repo, attributes, template, encoding):
    repo.commit({".gitattributes": f"a.txt {attributes}\n"})
    base, ours, theirs = ({"a.txt": template.format(word).encode(encoding)} for word in ("x", "y", "z"))
    create_conflict(repo, base, ours, theirs)
    assert resolve(workspace, "theirs")["resolved"]
    assert (repo / "a.txt").read_bytes() == theirs["a.txt"]
    assert repo.git("rev-parse", ":a.txt") == repo.git("rev-parse", "topic:a.txt")
    assert repo.get_status() == ["M  a.txt"]


def test_markers_are_found_after_an_editor_adds_a_byte_order_mark(workspace, repo):
    create_two_conflicts(repo)
    repo.write("a.txt", "\ufeff" + repo.read("a.txt"))
    assert resolve(workspace, "theirs")["resolved"]
    assert repo.read("a.txt") == "\ufeff" + make_sections("topic 1", "main 2", "topic 3", "topic 4")


def test_a_file_resolved_by_hand_is_not_overwritten(workspace, repo):
    create_two_conflicts(repo)
    repo.write("a.txt", "by hand\n")
    state = workspace.call("git/conflicts", path="a.txt")
    assert (state["edited"], state["conflict"]) == (True, None)
    params = {"path": "a.txt", "side": "ours", "expectedRevision": state["revision"]}
    assert "wholeFile" in workspace.expect_error("git/resolve", **params).message
    assert repo.read("a.txt") == "by hand\n"


def test_an_undone_commit_suggests_its_message_until_it_is_redone(workspace, repo):
    repo.commit()
    repo.git("add", repo.write("a.txt", "a\n"))
    undo_id = workspace.call("git/commit", message="Subject\n\n# Body")["undoId"]
    assert workspace.call("git/commitMessage")["message"] is None
    redo_id = workspace.undo(undo_id)
    assert workspace.call("git/commitMessage")["message"] == "Subject\n\n# Body"
    workspace.undo(redo_id)
    assert workspace.call("git/commitMessage")["message"] is None


def test_a_commit_is_refused_with_an_unexpected_path_or_branch(workspace, repo):
    head = repo.commit()
    repo.git("add", repo.write("a.txt", "a\n"), repo.write("b.txt", "b\n"))
    for expectation in ({"expectedPaths": ["a.txt"]}, {"expectedBranch": "topic"}):
        assert workspace.expect_error("git/commit", message="x", **expectation).code == "FILE_CHANGED"
    assert repo.git("rev-parse", "HEAD") == head
    workspace.call("git/commit", message="x", expectedPaths=["a.txt", "b.txt"], expectedBranch="main")
    assert repo.get_status() == []
