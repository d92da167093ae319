"""A revert never takes "not captured" for "did not exist"."""

import os

import pytest

from protocol.checkpoint import MAX_IGNORED_GROUP_PATHS
from protocol.turn import MAX_INVENTORY_PATHS
from tests.support.turns import (
    LINES,
    get_changes,
    get_effects,
    get_notices,
    get_outcomes,
    get_revert_states,
    revert_turn,
    run_shell_turn,
)

ROWS = "".join(f"{number},the only copy\n" for number in range(500))


@pytest.fixture(autouse=True)
def ignored_files(repo, tmp_path):
    (tmp_path / "download.csv").write_text(ROWS)
    for name in ("data/n.csv", "data/deep/er/m.csv", "node_modules/pkg/patched.js"):
        repo.write(name, f"{name}\n{ROWS}")
    # A checkpoint captures no directory of this many paths.
    for number in range(MAX_IGNORED_GROUP_PATHS):
        repo.write(f"data/{number}", "")
    repo.write("data/.env", "TOKEN=the-only-copy\n")
    repo.commit(
        {".gitignore": ".env\ndata/\nnode_modules/\n", "tracked": LINES, "config.json": "committed\n"}
    )


@pytest.mark.parametrize(
    ("script", "path"),
    [
        ("mv data/n.csv n.csv", "n.csv"),
        ("mkdir new; mv data/deep/er/m.csv new/renamed", "new/renamed"),
        ("mv data/deep moved", "moved/er/m.csv"),
        ("mv node_modules/pkg/patched.js vendored.js; echo edit >> vendored.js", "vendored.js"),
        ("mv data/n.csv n.csv; sed -i.bak 1d n.csv; rm n.csv.bak", "n.csv"),
        ("cp data/n.csv copy; rm -r data", "copy"),
        ("ln data/n.csv link; rm data/n.csv", "link"),
        ("gzip -c data/n.csv > n.csv.gz; rm data/n.csv", "n.csv.gz"),
        ("cp data/.env saved; echo > data/.env", "saved"),
        ("cat data/.env >> tracked; rm data/.env", "tracked"),
        ("mv data/n.csv tracked", "tracked"),
        ("gzip -c data/n.csv > renamed; rm data/n.csv", "renamed"),
        ("base64 data/n.csv >> tracked; rm data/n.csv", "tracked"),
        ("mv ../download.csv .", "download.csv"),
    ],
)
def test_content_from_an_uncaptured_path_is_never_deleted(workspace, repo, script, path):
    turn_id = run_shell_turn(workspace, repo, f"{script}; rm config.json")
    content = (repo / path).read_bytes()

    result = revert_turn(workspace, turn_id)
    assert get_outcomes(result) == {"config.json": "reverted", path: "protected"}
    assert path in get_notices(result)["protected"]
    assert ((repo / path).read_bytes(), (repo / "config.json").exists()) == (content, True)
    assert get_revert_states(workspace, turn_id) == (
        "partly_reverted",
        {"config.json": "reverted", path: "protected"},
    )

    undo_id = revert_turn(workspace, turn_id, overwrite=True)["undoId"]
    assert repo.get_status() == []
    workspace.undo(undo_id)
    assert (repo / path).read_bytes() == content


def test_content_from_beyond_the_sampled_paths_is_never_deleted(workspace, repo):
    for number in range(MAX_INVENTORY_PATHS):
        os.link(repo / "data/0", repo / f"data/deep/{number}")
    # Its checkpoints leave more than a clock tick between those links and the next Turn's start.
    run_shell_turn(workspace, repo, "true")
    turn_id = run_shell_turn(workspace, repo, "echo agent > added")
    assert get_outcomes(revert_turn(workspace, turn_id)) == {"added": "reverted"}
    turn_id = run_shell_turn(workspace, repo, "gzip -c data/deep/er/m.csv > renamed; rm data/deep/er/m.csv")
    assert get_effects(workspace, turn_id)["uncaptured_overwritten"]["paths"] == ["data/deep"]
    assert get_outcomes(revert_turn(workspace, turn_id)) == {"renamed": "protected"}


def test_the_content_of_a_popped_stash_is_never_deleted(workspace, repo):
    repo.write("tracked", "stashed edit\n")
    repo.write("untracked", "stashed file\n")
    repo.git("stash", "--include-untracked")
    stash = repo.git("rev-parse", "refs/stash")
    turn_id = run_shell_turn(workspace, repo, "git stash pop")
    assert get_effects(workspace, turn_id)["stash_dropped"]["oldCommit"] == stash
    assert get_outcomes(revert_turn(workspace, turn_id)) == {"tracked": "protected", "untracked": "protected"}


@pytest.mark.parametrize(
    "script",
    [
        "cp data/n.csv copy",
        "cp -p tracked copy",
        "mv tracked moved; echo edit >> moved",
        "rm data/n.csv; echo edit >> tracked",
        "rm -r node_modules; echo more >> data/n.csv; echo agent > added",
    ],
)
def test_content_that_exists_elsewhere_or_is_new_is_reverted(workspace, repo, script):
    assert revert_turn(workspace, run_shell_turn(workspace, repo, script))["notices"] == []
    assert repo.get_status() == []


@pytest.mark.parametrize(
    ("script", "kind", "path"),
    [
        ("rm data/deep/er/m.csv", "uncaptured_deleted", "data/deep/er/m.csv"),
        ("echo > data/n.csv", "uncaptured_overwritten", "data/n.csv"),
        ("rm -r data", "uncaptured_deleted", "data"),
    ],
)
def test_a_destroyed_ignored_file_is_named_with_what_happened(workspace, repo, script, kind, path):
    effects = get_effects(workspace, run_shell_turn(workspace, repo, script))
    assert {kind: effect["paths"] for kind, effect in effects.items()} == {kind: [path]}
    assert path in effects[kind]["summary"]


def test_touching_an_ignored_file_or_changing_a_cache_is_no_effect(workspace, repo):
    assert (
        get_effects(
            workspace, run_shell_turn(workspace, repo, "touch data/.env; rm node_modules/pkg/patched.js")
        )
        == {}
    )


UNTRACK_AND_OVERWRITE = (
    "git rm -q --cached config.json; echo config.json >> .gitignore; echo agent > config.json"
)


def test_a_file_that_the_turn_untracked_ignored_and_overwrote_is_restored(workspace, repo):
    repo.write("config.json", "the user's edit\n")
    before = repo.take_snapshot()
    turn_id = run_shell_turn(workspace, repo, UNTRACK_AND_OVERWRITE)
    assert get_changes(workspace, turn_id) == {".gitignore": "modified", "config.json": "modified"}
    assert get_effects(workspace, turn_id)["end_not_captured"]["paths"] == ["config.json"]
    assert list(workspace.get_diff(turnId=turn_id)) == [".gitignore"]

    workspace.undo(revert_turn(workspace, turn_id)["undoId"])
    assert repo.read("config.json") == "agent\n"
    revert_turn(workspace, turn_id)
    assert repo.take_snapshot() == before


def test_a_later_edit_to_a_file_that_the_end_did_not_capture_is_a_conflict(workspace, repo):
    turn_id = run_shell_turn(workspace, repo, UNTRACK_AND_OVERWRITE)
    repo.write("config.json", "later\n")
    refusal = workspace.expect_error("turn/revert", turnId=turn_id)
    assert (refusal.details["paths"], "`overwrite`" in refusal.message) == (["config.json"], True)
    revert_turn(workspace, turn_id, overwrite=True)
    assert repo.get_status() == []


def test_files_in_a_newly_ignored_directory_are_restored_only_if_they_changed(workspace, repo):
    for name in ("same", "edited", "deleted"):
        repo.write(f"notes/{name}", f"{name}\n")
    script = "echo notes/ >> .gitignore; cd notes; echo agent > edited; rm deleted; echo agent > added"
    turn_id = run_shell_turn(workspace, repo, script)
    repo.write("notes/same", "later\n")
    assert revert_turn(workspace, turn_id)["paths"] == [".gitignore", "notes/deleted", "notes/edited"]
    assert {name: repo.read(f"notes/{name}") for name in os.listdir(repo / "notes")} == {
        "same": "later\n",
        "edited": "edited\n",
        "deleted": "deleted\n",
        "added": "agent\n",
    }
