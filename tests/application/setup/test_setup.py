"""The setup command: its order with prompts and tests, its failures, and cleaning what it installed."""

import json
import os

import pytest

from tests.support.repo import Repo
from tests.support.server import Workspace, wait_until
from tests.support.turns import get_changes, wait_for_turn_end

INSTALL = "mkdir -p node_modules/pkg/empty && touch node_modules/lock"
INSTALL += " && echo code > node_modules/pkg/index.js && echo key > .env"
# Blocks until the test creates `release` beside the project.
BLOCK = 'echo started; until [ -e "$WORKBENCH_PROJECT_ROOT/../release" ]; do sleep 0.02; done'


@pytest.fixture
def project(server, repo):
    repo.commit({"a": "1\n", ".gitignore": "node_modules/\n.env\n__pycache__/\n"})
    return server.open(repo)


def create_worktree(project, setup_command):
    project.server.call("setup/configure", projectId=project.project_id, setupCommand=setup_command)
    result = project.call("git/worktree/create", fork=True)
    return Workspace(project.server, result["thread"]), Repo(result["path"])


def wait_for_status(workspace, expected):
    wait_until(lambda: workspace.call("setup/read")["status"] == expected)
    return workspace.call("setup/read")


def wait_for_start(workspace):
    wait_until(lambda: "started" in workspace.call("setup/read")["output"])


def release_setup(repo):
    (repo.path.parent / "release").touch()


def test_nothing_runs_until_a_command_is_configured_in_a_trusted_project(server, repo):
    repo.commit({"package-lock.json": "{}", "package.json": '{"scripts": {"dev": "vite"}}'})
    workspace = server.open(repo, trusted=False)
    ids = {"projectId": workspace.project_id}
    assert server.call("setup/commands", **ids) == {
        "setupCommand": None,
        "runCommand": None,
        "suggested": {"setupCommand": "npm ci", "runCommand": "npm run dev -- --port $WORKBENCH_PORT"},
    }
    assert server.expect_error("setup/configure", **ids, setupCommand="true").code == "PERMISSION_DENIED"
    server.call("project/update", **ids, trustState="trusted", settings={"other": 1, "setupCommand": 5})
    assert workspace.call("git/worktree/create")["thread"]["setupStatus"] is None
    settings = server.call("setup/configure", **ids, setupCommand="", runCommand="x")["project"]["settings"]
    assert settings == {"other": 1, "runCommand": "x"}


def test_prompt_and_test_wait_for_setup_in_any_server(project, repo, start_server):
    tests = {"testCommands": [{"id": "check", "argv": ["sh", "-c", "cat generated; echo $WORKBENCH_PORT"]}]}
    project.server.call("project/update", projectId=project.project_id, settings=tests)
    workspace, tree = create_worktree(project, f"{BLOCK}; echo $WORKBENCH_PORT > generated")
    other = workspace.bind_to(start_server())
    wait_for_start(other)
    test_request = other.send("test/run", commandId="check")
    other.server.wait_for_notification("server.waiting")
    release_setup(repo)
    assert other.server.wait_for_result(test_request)["stdout"] == tree.read("generated") * 2

    (repo.path.parent / "release").unlink()
    (tree / "generated").unlink()
    workspace.call("setup/run")
    turn_request = workspace.send("turn/start", prompt="Work", messageId="first")
    project.server.wait_for_notification("server.waiting")
    wait_for_start(workspace)
    assert project.call("git/status") and not project.server.has_reply(turn_request)
    release_setup(repo)
    turn_id = project.server.wait_for_result(turn_request)["turn"]["id"]
    workspace.call("turn/complete", turnId=turn_id)
    assert tree.get_status() == ["?? generated"]
    assert not get_changes(workspace, turn_id)


def test_queued_prompt_waits_and_its_agent_sees_the_port(project, repo):
    report = repo.path.parent / "port"
    command = ["sh", "-c", f"echo $WORKBENCH_PORT > {report}"]
    project.server.call("settings/update", agents={"probe": {"command": command}})
    workspace, tree = create_worktree(project, f"{BLOCK}; echo $WORKBENCH_PORT > .env")
    workspace.call("queue/add", agent="probe", prompt="Work", messageId="first")
    wait_for_start(workspace)
    assert workspace.call("turn/list")["turns"] == []
    release_setup(repo)
    wait_until(lambda: workspace.call("turn/list")["turns"])
    wait_for_turn_end(workspace, workspace.call("turn/list")["turns"][0]["id"])
    assert report.read_text() == tree.read(".env")


def test_failure_keeps_the_worktree_and_blocks_prompts_until_a_retry_or_skip(project):
    workspace, tree = create_worktree(project, "echo broken >&2; test -e fixed")
    state = wait_for_status(workspace, "failed")
    assert (state["output"], state["errorMessage"]) == ("broken\n", "The command exited with status 1.")
    assert workspace.call("setup/read", after=3)["output"] == "ken\n"
    error = workspace.expect_error("turn/start", prompt="Work", messageId="first")
    assert error.details["reason"] == "setup_failed"
    assert workspace.call("setup/skip")["status"] == "skipped"
    workspace.call("turn/complete", turnId=workspace.start_turn()["id"])
    tree.write("fixed", "")
    workspace.call("setup/run")
    assert wait_for_status(workspace, "succeeded")["errorMessage"] is None


def test_skip_stops_a_running_setup(project):
    workspace, _ = create_worktree(project, f"echo $$; {BLOCK}")
    wait_for_start(workspace)
    workspace.call("setup/skip")
    with pytest.raises(ProcessLookupError):
        os.kill(int(wait_for_status(workspace, "skipped")["output"].split()[0]), 0)


def test_setup_that_a_crash_cut_short_runs_before_the_next_prompt(project, repo, start_server):
    workspace, tree = create_worktree(project, f"{BLOCK}; echo key > .env")
    wait_for_start(workspace)
    project.server.kill()
    workspace = workspace.bind_to(start_server())
    assert workspace.call("setup/read")["status"] == "pending"
    release_setup(repo)
    workspace.start_turn()
    assert (workspace.call("setup/read")["status"], tree.read(".env")) == ("succeeded", "key\n")


def test_clean_during_setup_stops_it_and_refuses_the_waiting_prompt(project, start_server):
    workspace, tree = create_worktree(project, f"{INSTALL}; {BLOCK}")
    wait_for_start(workspace)
    other = workspace.bind_to(start_server())
    request_id = other.send("turn/start", prompt="Work", messageId="first")
    other.server.wait_for_notification("server.waiting")
    workspace.call("git/worktree/remove", disposition="clean")
    assert not tree.path.exists()
    with pytest.raises(Exception, match="cleaned during its setup"):
        other.server.wait_for_result(request_id)


def test_installed_files_need_no_force_and_undo_installs_them_again(project):
    workspace, tree = create_worktree(project, INSTALL)
    wait_for_status(workspace, "succeeded")
    tree.write("__pycache__/a.cpython-315.pyc", "")
    undo_id = workspace.call("git/worktree/remove", disposition="clean")["undoId"]
    project.undo(undo_id)
    assert (tree.read(".env"), (tree / "node_modules").exists()) == ("key\n", False)
    workspace.start_turn()
    assert tree.read("node_modules/pkg/index.js") == "code\n"


@pytest.mark.parametrize("path", [".env", "node_modules/pkg/index.js", "node_modules/pkg/notes.txt"])
def test_later_writes_need_force_even_after_a_retry(project, path):
    workspace, tree = create_worktree(project, f"test -e .env || ({INSTALL}); touch -c {path}")
    wait_for_status(workspace, "succeeded")
    tree.write(path, "by the user\n")
    workspace.call("setup/run")
    wait_for_status(workspace, "succeeded")
    assert workspace.expect_error("git/worktree/remove", disposition="clean").details["ignored"] == [path]
    project.undo(workspace.call("git/worktree/remove", disposition="clean", force=True)["undoId"])
    assert tree.read(path) == "by the user\n"


def test_commands_stream_setup_and_report_its_failure(cli, repo):
    repo.commit({"a": "1\n", "go.sum": ""})
    cli("trust")
    assert "suggested: go mod download" in cli("setup").stdout
    cli("setup", "set", "--setup", "echo installing; test -e fixed")
    failed = cli("worktree", "new", "First")
    assert (failed.returncode, "installing" in failed.stderr, "setup run" in failed.stderr) == (4, True, True)
    cli("setup", "set", "--setup", "echo $WORKBENCH_PORT > port")
    done = cli("run", "--worktree", "--json", "--", "sh", "-c", 'test "$(cat port)" = "$WORKBENCH_PORT"')
    assert (done.returncode, json.loads(done.stdout)["fileCount"]) == (0, 0)
