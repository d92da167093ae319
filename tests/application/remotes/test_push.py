"""`git/push` against the real `git http-backend`."""

import pytest

from tests.support.remotes import SECRET_LINE, push_commit
from tests.support.repo import Repo
from tests.support.server import Workspace


def test_only_the_branch_is_pushed_whatever_the_configuration_says(workspace, repo, host):
    before = host.read_refs()
    repo.commit({"private.txt": "not yet\n"})
    repo.git("switch", "-qc", "feature", "--track", "origin/main")
    commit = repo.commit({"app.py": "print(2)\n"})
    repo.git("tag", "-am", "Release", "v1")
    for key, value in {
        "push.default": "upstream",
        "push.followTags": "true",
        "remote.origin.push": "refs/heads/feature:refs/heads/main",
        "remote.origin.mirror": "true",
    }.items():
        repo.git("config", key, value)
    assert workspace.call("git/syncStatus")["pushTarget"]["commit"] is None

    assert workspace.call("git/push")["outcome"] == "created"

    assert host.read_refs() == before | {"refs/heads/feature": commit}
    assert workspace.server.wait_for_notification(
        "git.progress", lambda line: "Writing objects" in line["text"]
    )
    status = workspace.call("git/syncStatus")
    assert status["pushTarget"] == {
        "remote": "origin",
        "branch": "feature",
        "commit": commit,
        "ahead": 0,
        "behind": 0,
    }
    assert (status["pullSource"]["branch"], status["pullRequestBase"]) == ("main", "main")
    assert workspace.call("git/push")["outcome"] == "up_to_date"


def test_a_worktree_that_tracks_its_base_is_pushed_to_its_own_branch(workspace, repo, host):
    base_commit = repo.git("rev-parse", "HEAD")
    created = workspace.call("git/worktree/create", fork=True, branch="retry", base="origin/main")
    worktree, thread = Repo(created["path"]), Workspace(workspace.server, created["thread"])
    worktree.git("branch", "--set-upstream-to=origin/main")
    commit = worktree.commit({"app.py": "print(2)\n"})
    thread.call("git/push")
    assert host.read_refs() == {"refs/heads/main": base_commit, "refs/heads/retry": commit}
    assert worktree.git("rev-parse", "--abbrev-ref", "@{upstream}") == "origin/retry"

    repo.git("switch", "-q", "--detach")
    worktree.git("switch", "-qC", "main")
    assert "name of its base" in thread.expect_error("git/push").message
    assert host.read_refs()["refs/heads/main"] == base_commit


def test_commits_of_another_person_must_be_pulled_first(workspace, repo, host, colleague):
    theirs = push_commit(colleague, {"notes.txt": "two\n"})
    repo.commit({"app.py": "print(2)\n"})
    error = workspace.expect_error("git/push")
    assert error.details["reason"] == "push_behind"
    assert [commit["subject"] for commit in error.details["commits"]] == ["Their change"]
    assert host.read_refs()["refs/heads/main"] == theirs


def test_a_rewritten_branch_replaces_only_the_commit_that_was_confirmed(workspace, repo, host, colleague):
    original = repo.commit({"app.py": "print(2)\n"}, "Original")
    workspace.call("git/push")
    repo.git("commit", "-q", "--amend", "-m", "Amended")
    details = workspace.expect_error("git/push").details
    assert (details["reason"], details["remoteCommit"]) == ("push_rewritten", original)

    colleague.git("pull", "-q")
    theirs = push_commit(colleague, {"notes.txt": "two\n"})
    workspace.call("git/fetch")
    assert workspace.expect_error("git/push", overwrite=original).details["reason"] == "push_behind"
    assert host.read_refs()["refs/heads/main"] == theirs

    host.bare.git("update-ref", "refs/heads/main", original)
    assert (
        workspace.expect_error("git/push", overwrite=original, expectedCommit=original).code == "FILE_CHANGED"
    )
    assert (
        workspace.call("git/push", overwrite=original, expectedCommit=details["head"])["outcome"]
        == "overwritten"
    )
    assert host.read_refs()["refs/heads/main"] == details["head"]


def test_a_secret_in_any_outgoing_commit_asks_first(shared_server, repo, host):
    before = host.read_refs()
    repo.commit(message="Empty")
    repo.commit({"ids.txt": "a" * 40 + "\n", "image.png": b"\0"})
    leak = repo.commit({"settings.py": SECRET_LINE, "package/a.py": ""})
    repo.commit({"settings.py": "token = None\n"})
    workspace = shared_server.open(repo / "package")
    error = workspace.expect_error("git/push")
    assert [(secret["commit"], secret["path"]) for secret in error.details["secrets"]] == [
        (leak, "settings.py")
    ]
    assert SECRET_LINE.split("'")[1] not in f"{error.message} {error.details}"
    assert host.read_refs() == before
    assert workspace.call("git/push", allowSecrets=True)["outcome"] == "updated"


def test_a_merge_is_checked_only_for_what_it_adds_itself(workspace, repo, colleague):
    push_commit(colleague, {"published.py": SECRET_LINE})
    repo.commit({"app.py": "print(2)\n"})
    repo.git("pull", "-q", "--no-rebase", "--no-commit")
    repo.commit({"added.py": SECRET_LINE})
    assert [secret["path"] for secret in workspace.expect_error("git/push").details["secrets"]] == [
        "added.py"
    ]


@pytest.mark.parametrize(
    ("hook", "cause"), [("pre-push", "pre-push hook failed"), ("pre-receive", "pre-receive hook declined")]
)
def test_a_hook_rejects_the_push(workspace, repo, host, hook, cause):
    before = host.read_refs()
    repo.commit({"app.py": "print(2)\n"})
    script = "#!/bin/sh\necho 'test_login: Connection refused' >&2\nexit 1\n"
    (repo if hook == "pre-push" else host.bare).write(
        f"{'.git/' if hook == 'pre-push' else ''}hooks/{hook}", script, 0o755
    )
    error = workspace.expect_error("git/push")
    assert (error.details["reason"], error.details["cause"]) == ("push_rejected", cause)
    assert "test_login" in error.message
    assert host.read_refs() == before


def test_lfs_objects_are_uploaded(workspace, repo, host, find_tool):
    find_tool("git-lfs")
    repo.git("remote", "set-url", "origin", f"file://{host.bare.path}")
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.bin")
    repo.commit({"model.bin": b"\0weights"})
    workspace.call("git/push")
    assert [path.read_bytes() for path in (host.bare / "lfs/objects").glob("*/*/*")] == [b"\0weights"]


def test_a_single_branch_clone_knows_what_it_pushed(workspace, repo, host):
    repo.git("remote", "set-branches", "origin", "main")
    repo.git("switch", "-qc", "feature")
    commit = repo.commit()
    workspace.call("git/push")
    assert workspace.call("git/syncStatus")["pushTarget"]["commit"] == commit


def test_a_push_without_a_destination_says_what_is_missing(workspace, repo):
    repo.commit()
    assert "git remote add" in workspace.expect_error("git/push").message
    repo.git("remote", "add", "origin", str(repo / "absent"))
    assert "not the name of a remote" in workspace.expect_error("git/push", remote="--mirror").message
    repo.git("switch", "-q", "--detach")
    assert "detached" in workspace.expect_error("git/push").message


def test_what_a_new_remote_already_has_is_not_checked(workspace, repo, host):
    repo.commit({"published.py": SECRET_LINE})
    fork = host.create_repository("ada/app")
    repo.git("push", "-q", str(fork.path), "main")
    repo.git("remote", "add", "fork", f"{host.url}/ada/app.git")
    repo.commit({"app.py": "print(2)\n"})
    assert workspace.call("git/push", remote="fork")["outcome"] == "updated"
    assert workspace.expect_error("git/push").details["reason"] == "push_has_secrets"
