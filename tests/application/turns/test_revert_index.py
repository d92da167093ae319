"""A revert takes the Turn's staging out of the index, and says where git still holds its change."""

import pytest

from tests.support.turns import (
    LINES,
    get_effects,
    get_notices,
    get_revert_states,
    replace_text,
    revert_turn,
    run_shell_turn,
)


@pytest.mark.parametrize("cleanup", ["true", "git gc -q --prune=now"])
def test_the_turns_staging_is_reverted_and_the_users_stays(workspace, repo, cleanup):
    repo.commit(
        dict.fromkeys(["edited", "deleted", "staged", "unstaged", "partly-staged"], LINES)
        | {"old": "moved\n"}
    )
    for name in ("staged", "partly-staged"):
        repo.write(name, f"{name} by the user\n")
        repo.git("add", name)
    for name in ("partly-staged", "unstaged", "untracked", "intended"):
        repo.write(name, f"{name} on disk\n")
    repo.git("add", "--intent-to-add", "intended")
    before = repo.take_snapshot()
    script = f"echo agent > edited; echo new > added; rm deleted; mv old new; git add -A; {cleanup}"
    turn_id = run_shell_turn(workspace, repo, script)
    after = repo.take_snapshot()
    assert get_effects(workspace, turn_id)["index_changed"]["pathCount"] == 9

    assert revert_turn(workspace, turn_id, dryRun=True)["indexPathCount"] == 9
    assert repo.take_snapshot() == after
    result = revert_turn(workspace, turn_id)
    assert (repo.take_snapshot(), result["notices"]) == (before, [])
    assert repo.git("show", ":partly-staged") == "partly-staged by the user"
    assert get_revert_states(workspace, turn_id)[0] == "reverted"
    workspace.undo(result["undoId"])
    assert repo.take_snapshot() == after


def test_a_turn_that_only_unstages_is_reverted(workspace, repo):
    repo.write("a", "before the first commit\n")
    repo.git("add", "a")
    turn_id = run_shell_turn(workspace, repo, "git rm -q --cached a")
    assert get_revert_states(workspace, turn_id) == ("applied", {})
    assert revert_turn(workspace, turn_id)["indexPaths"] == ["a"]
    assert (repo.get_status(), get_revert_states(workspace, turn_id)) == (["A  a"], ("reverted", {}))


def test_later_staging_is_merged(workspace, repo):
    repo.commit({"a": LINES})
    turn_id = run_shell_turn(workspace, repo, "echo agent >> a; git add -A")
    replace_text(repo, "a", "line 1\n", "mine\n")
    repo.git("add", "a")
    revert_turn(workspace, turn_id)
    assert (repo.get_status(), repo.read("a")) == (["M  a"], LINES.replace("line 1\n", "mine\n"))


def test_paths_select_the_staging_in_a_subdirectory(shared_server, repo):
    repo.commit({"top": LINES, "pkg/a": LINES, "pkg/old": "moved\n"})
    workspace = shared_server.open(repo / "pkg")
    turn_id = run_shell_turn(workspace, repo, "echo agent | tee top pkg/a; mv pkg/old pkg/new; git add -A")
    revert_turn(workspace, turn_id, paths=["new"])
    assert repo.get_status() == ["M  pkg/a", "M  top"]
    assert revert_turn(workspace, turn_id, excludedPaths=["a"])["undoId"] is None


def test_a_resolved_conflict_is_restored(workspace, repo):
    repo.commit({"a": "base\n"})
    repo.git("checkout", "-qb", "other")
    repo.commit({"a": "theirs\n"})
    repo.git("checkout", "-q", "-")
    repo.commit({"a": "ours\n"})
    merge_id = run_shell_turn(workspace, repo, "git merge other || true")
    assert "merge" in get_effects(workspace, merge_id)["operation_started"]["summary"]
    conflicted = repo.take_snapshot()
    revert_turn(workspace, run_shell_turn(workspace, repo, "echo resolved > a; git add a"))
    assert repo.take_snapshot() == conflicted


def test_a_revert_says_that_head_holds_the_turns_commit(workspace, repo):
    old_commit = repo.commit({"a": "one\n"})
    turn_id = run_shell_turn(
        workspace, repo, "echo two > a; echo new > b; git add -A; git commit -qm Agent; echo c > c"
    )
    new_commit = repo.git("rev-parse", "HEAD")
    effects = get_effects(workspace, turn_id)
    assert list(effects) == ["head_moved"]
    assert (effects["head_moved"]["oldCommit"], effects["head_moved"]["newCommit"]) == (
        old_commit,
        new_commit,
    )

    assert "HEAD still holds the change to a, b," in get_notices(revert_turn(workspace, turn_id))["committed"]
    assert (repo.git("rev-parse", "HEAD"), repo.get_status()) == (new_commit, [" M a", " D b"])


def test_staging_that_the_user_has_committed_is_not_reversed(workspace, repo):
    repo.commit({"a": "one\n"})
    turn_id = run_shell_turn(workspace, repo, "echo two > a; git add a")
    repo.git("commit", "-qm", "Mine")
    assert list(get_notices(revert_turn(workspace, turn_id))) == ["committed"]
    assert repo.get_status() == [" M a"]


def test_the_users_later_staging_of_the_change_stays_and_is_named(workspace, repo):
    repo.commit({"a": "one\n"})
    turn_id = run_shell_turn(workspace, repo, "echo two > a")
    repo.git("add", "a")
    assert list(get_notices(revert_turn(workspace, turn_id))) == ["staged"]
    assert repo.get_status() == ["MM a"]
