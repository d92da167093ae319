"""Credentials, prompts, lost connections and cancellation."""

import json

import pytest

from tests.fakes.git_host import PASSWORD, USER
from tests.fakes.loopback import HANG, HANG_UP
from tests.support.remotes import push_commit
from tests.support.server import ServerError, wait_until


def write_script(repo, name, text):
    return str(repo.write(f".git/{name}", f"#!/bin/sh\n{text}\n", 0o755))


def test_a_fetch_reports_the_branches_that_changed_and_keeps_local_tags(workspace, repo, colleague):
    old_commit, new_commit = repo.git("rev-parse", "HEAD"), push_commit(colleague, {"notes.txt": "two\n"})
    repo.git("tag", "unpushed")
    repo.git("config", "fetch.prune", "true")
    repo.git("config", "fetch.pruneTags", "true")
    assert workspace.call("git/fetch")["changes"] == [
        {"name": "origin/main", "oldCommit": old_commit, "newCommit": new_commit}
    ]
    assert workspace.call("git/syncStatus")["pullSource"]["behind"] == 1
    assert repo.git("tag") == "unpushed"


@pytest.mark.parametrize("method", ["git/fetch", "git/push"])
def test_the_credential_helper_is_used_and_askpass_is_not(workspace, repo, host, method):
    host.requires_login = True
    repo.git("config", "core.askPass", write_script(repo, "askpass", "touch .git/prompted; echo guess"))
    assert workspace.expect_error(method).details["reason"] == "remote_authentication"
    assert not (repo / ".git/prompted").exists()

    helper = write_script(repo, "helper", f"echo username={USER}; echo password=wrong")
    repo.git("config", "credential.helper", helper)
    assert workspace.expect_error(method).details["reason"] == "remote_authentication"

    write_script(repo, "helper", f"echo username={USER}; echo password={PASSWORD}")
    workspace.call(method)


@pytest.mark.parametrize("userinfo", [f"{USER}:{PASSWORD}", f"{USER}:wrong-{PASSWORD}", PASSWORD])
def test_a_credential_in_a_url_is_never_shown_or_stored(server, repo, host, database, userinfo):
    host.requires_login = True
    repo.git("remote", "set-url", "origin", host.clone_url.replace("://", f"://{userinfo}@"))
    repo.git("switch", "-qc", "feature")
    repo.commit()
    workspace, replies = server.open(repo), []
    for method in ("git/syncStatus", "git/fetch", "git/push", "pullRequest/draft"):
        try:
            replies.append(workspace.call(method))
        except ServerError as error:
            replies.append([error.message, error.details])
    assert replies[0]["remotes"] == [{"name": "origin", "url": host.clone_url}]
    assert ("refs/heads/feature" in host.read_refs()) == (userinfo == f"{USER}:{PASSWORD}")
    assert PASSWORD not in json.dumps([replies, server.notifications])
    assert not any(
        PASSWORD.encode() in path.read_bytes() for path in database.parent.rglob("*") if path.is_file()
    )


def test_the_ssh_command_gets_the_agent_and_cannot_prompt(start_server, repo, host):
    script = """
        (: </dev/tty) 2>/dev/null && exit 1
        echo "$SSH_AUTH_SOCK $SSH_ASKPASS_REQUIRE" > .git/ssh-environment
        eval "git $(echo "$2" | sed s/git-//)"
    """
    repo.git("config", "core.sshCommand", write_script(repo, "fake-ssh", script))
    repo.git("config", "ssh.variant", "simple")
    repo.git("remote", "set-url", "origin", f"git@host.invalid:{host.bare.path}")
    commit = repo.commit()
    workspace = start_server({"SSH_AUTH_SOCK": str(repo / "agent"), "SSH_ASKPASS_REQUIRE": "force"}).open(
        repo
    )
    workspace.call("git/push")
    assert host.read_refs()["refs/heads/main"] == commit
    assert repo.read(".git/ssh-environment") == f"{repo / 'agent'} never\n"

    write_script(repo, "fake-ssh", "echo 'Host key verification failed.' >&2; exit 255")
    assert workspace.expect_error("git/fetch").details["reason"] == "remote_host_key"


def test_a_push_can_be_repeated_after_a_lost_connection(workspace, repo, host):
    commit = repo.commit({"app.py": "print(2)\n"})
    host.inject_fault("git-receive-pack", HANG_UP)
    error = workspace.expect_error("git/push")
    assert error.details["reason"] == "remote_connection"
    assert "may or may not" in error.message
    assert workspace.call("git/syncStatus")["pushTarget"]["ahead"] == 1
    host.clear_faults()
    workspace.call("git/push")
    assert host.read_refs()["refs/heads/main"] == commit


@pytest.mark.parametrize("method", ["git/fetch", "git/pull", "git/push"])
def test_a_stalled_command_blocks_nothing_and_can_be_cancelled(workspace, repo, host, method):
    repo.commit({"app.py": "print(2)\n"})
    before, request_count = host.read_refs(), len(host.requests)
    host.inject_fault("", HANG)
    request_id = workspace.send(method)
    wait_until(lambda: len(host.requests) > request_count)

    workspace.call("file/mkdir", path="new")
    repo.write("notes.txt", "edited\n")
    workspace.discard("notes.txt")

    workspace.server.cancel(request_id)
    with pytest.raises(ServerError, match="CANCELLED"):
        workspace.server.wait_for_result(request_id)
    assert host.read_refs() == before
    host.clear_faults()
    workspace.call(method)


def test_cancelling_lets_a_pre_push_hook_clean_up(workspace, repo, host):
    before = host.read_refs()
    repo.commit()
    write_script(
        repo,
        "hooks/pre-push",
        "trap 'touch .git/cleaned; exit 1' INT; echo ready; while :; do sleep 0.1; done",
    )
    request_id = workspace.send("git/push")
    workspace.server.wait_for_notification("git.progress", lambda line: line["text"] == "ready")
    workspace.server.cancel(request_id)
    with pytest.raises(ServerError, match="CANCELLED"):
        workspace.server.wait_for_result(request_id)
    assert (repo / ".git/cleaned").exists()
    assert host.read_refs() == before
