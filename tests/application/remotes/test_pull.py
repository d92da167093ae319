"""`git/pull`."""

import pytest

from tests.support.remotes import push_commit


def list_subjects(repo):
    return repo.git("log", "--topo-order", "--format=%s").split("\n")


def test_a_pull_keeps_uncommitted_work_and_can_be_undone(workspace, repo, colleague):
    commit = push_commit(colleague, {"notes.txt": "two\n"})
    repo.write("app.py", "uncommitted\n")
    before = repo.take_snapshot(), repo.git("rev-parse", "HEAD")
    result = workspace.call("git/pull")
    assert (result["head"], repo.read("notes.txt"), repo.read("app.py")) == (commit, "two\n", "uncommitted\n")
    assert workspace.call("git/pull")["outcome"] == "unchanged"
    workspace.undo(result["undoId"])
    assert (repo.take_snapshot(), repo.git("rev-parse", "HEAD")) == before


@pytest.mark.parametrize(
    ("config", "has_own_commit", "parent_count"),
    [
        ({}, True, None),
        ({"pull.rebase": "true", "pull.ff": "only"}, True, None),
        ({"pull.rebase": "true"}, True, 1),
        ({"pull.rebase": "true", "branch.main.rebase": "false"}, True, 2),
        ({"pull.ff": "false"}, False, 2),
    ],
)
def test_a_pull_follows_the_configuration(workspace, repo, colleague, config, has_own_commit, parent_count):
    push_commit(colleague, {"notes.txt": "two\n"})
    if has_own_commit:
        repo.commit({"app.py": "print(2)\n"})
    for key, value in config.items():
        repo.git("config", key, value)
    if parent_count is None:
        assert workspace.expect_error("git/pull").details["reason"] == "branch_diverged"
    workspace.call("git/pull", strategy=None if parent_count else "rebase")
    assert len(repo.git("rev-parse", "HEAD^@").split()) == (parent_count or 1)
    assert repo.read("notes.txt") == "two\n"


def test_a_rebase_does_not_replay_commits_that_the_upstream_has_rewritten(workspace, repo, colleague):
    push_commit(colleague, {"notes.txt": "two\n"}, "First version")
    workspace.call("git/pull")
    repo.commit({"app.py": "print(2)\n"}, "Mine")
    colleague.git("reset", "-q", "--hard", "HEAD^")
    colleague.commit({"notes.txt": "three\n"}, "Second version")
    colleague.git("push", "-qf")
    assert workspace.call("git/pull", strategy="rebase")["outcome"] == "done"
    assert list_subjects(repo) == ["Mine", "Second version", "Start"]


def test_the_commands_fetch_pull_abort_and_push(cli, repo, host, colleague):
    push_commit(colleague, {"notes.txt": "theirs\n"})
    commit = repo.commit({"notes.txt": "ours\n"})
    cli("trust")
    assert "1 branch changed" in cli("fetch").stdout
    assert (refused := cli("push")).returncode == 4
    assert "Their change" in refused.stderr
    assert "workbench abort" in cli("pull", "--merge").stderr
    cli("abort")
    assert (repo.git("rev-parse", "HEAD"), repo.get_status()) == (commit, [])
    assert cli("push", "--overwrite", host.read_refs()["refs/heads/main"]).returncode == 0
    assert host.read_refs()["refs/heads/main"] == commit


def test_the_push_command_mentions_uncommitted_changes(cli, repo, host):
    cli("trust")
    assert "uncommitted" not in cli("push").stderr
    repo.write("draft.txt", "draft\n")
    assert "Your uncommitted changes were not pushed." in cli("push").stderr
