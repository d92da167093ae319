"""`review/check` on each diff source, with dismissal, paging and unchecked files."""

from tests.support.checkpoints import create_checkpoint
from tests.support.traps import install_trap, write_trap
from tests.support.turns import run_shell_turn

CONFLICT = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> topic\n"


def list_locations(workspace, **params):
    return [(item["path"], item["line"]) for item in workspace.call("review/check", **params)["findings"]]


def test_each_source_reports_only_its_own_change(workspace, repo):
    repo.commit({"existing": CONFLICT})
    repo.git("branch", "start")
    repo.commit({"committed": CONFLICT})
    repo.write("staged", "\n" + CONFLICT)
    repo.git("add", "staged")
    repo.write("existing", CONFLICT + "edited\n")
    repo.write("directory/untracked", CONFLICT)
    assert list_locations(workspace) == [("directory/untracked", 1), ("staged", 2)]
    assert list_locations(workspace, scope="staged") == [("staged", 2)]
    assert list_locations(workspace, scope="working") == [("directory/untracked", 1)]
    assert list_locations(workspace, commit="HEAD") == [("committed", 1)]
    assert len(list_locations(workspace, base="start")) == 3
    assert list_locations(workspace, paths=["directory"]) == [("directory/untracked", 1)]
    assert list_locations(workspace, paths=[]) == list_locations(workspace, kinds=["secret"]) == []


def test_a_turn_and_a_checkpoint_are_sources(workspace, repo):
    repo.commit({"a": "1\n"})
    repo.write("before", CONFLICT)
    checkpoint_id = create_checkpoint(workspace)
    turn_id = run_shell_turn(workspace, repo, "cat before >> a")
    assert list_locations(workspace, turnId=turn_id) == [("a", 2)]
    assert list_locations(workspace, checkpointId=checkpoint_id) == [("a", 2)]


def test_a_dismissal_lasts_until_the_line_changes(workspace, repo):
    repo.write("a", CONFLICT)
    (finding,) = workspace.call("review/check")["findings"]
    workspace.call("finding/dismiss", findingId=finding["id"])
    repo.write("a", "moved down\n" + CONFLICT)
    result = workspace.call("review/check")
    assert (result["findings"], result["counts"]["high"], result["counts"]["dismissed"]) == ([], 0, 1)
    assert workspace.call("review/check", includeDismissed=True)["findings"][0]["dismissed"]
    assert workspace.call("finding/export") == {"markdown": "", "count": 0}
    repo.write("a", CONFLICT.replace("HEAD", "main"))
    assert list_locations(workspace) == [("a", 1)]
    repo.write("a", CONFLICT)
    workspace.call("finding/dismiss", findingId=finding["id"], dismissed=False)
    assert "- `a:1` (high): The conflict marker" in workspace.call("finding/export")["markdown"]


def test_pages_are_ordered_by_severity_and_name_unchecked_files(workspace, repo):
    repo.write("a.md", f"```\n{CONFLICT}```\n")
    repo.write("b", CONFLICT * 2)
    repo.write("image", "\0")
    repo.write("large", "line\n" * 500_000)
    first = workspace.call("review/check", limit=2)
    assert first["counts"] == {"high": 2, "medium": 0, "low": 1, "dismissed": 0, "files": 4, "unchecked": 2}
    assert len({finding["id"] for finding in first["findings"]}) == 2
    assert [(file["path"], file["cause"]) for file in first["unchecked"]] == [
        ("image", "binary"),
        ("large", "too_large"),
    ]
    second = workspace.call("review/check", limit=2, cursor=first["nextCursor"])
    assert [finding["path"] for finding in second["findings"]] == ["a.md"]
    assert (second["unchecked"], second["nextCursor"]) == ([], None)


def test_an_untrusted_project_is_checked_and_runs_nothing(shared_server, repo, tmp_path):
    repo.commit({"test_a.py": "def test_a():\n    assert add(1, 2) == 3\n"})
    repo.write("test_a.py", "def test_a():\n    assert add(1, 2)\n")
    install_trap(repo, write_trap(tmp_path))
    assert list_locations(shared_server.open(repo, trusted=False)) == [("test_a.py", 2)]
    assert not (tmp_path / "trap-executed").exists()


def test_a_test_that_moves_out_of_the_requested_paths_is_not_removed(workspace, repo):
    moved, kept = (
        "def test_a():\n    assert add(1, 2) == 3\n",
        "def test_b():\n    assert not subtract(4, 4)\n",
    )
    repo.commit({"test_a.py": moved + kept, "test_b.py": kept})
    repo.write("test_a.py", kept)
    assert list_locations(workspace, paths=["test_a.py"]) == [("test_a.py", 1)]
    repo.write("test_b.py", kept + moved)
    assert list_locations(workspace, paths=["test_a.py"]) == []
