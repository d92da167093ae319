"""Pull requests, with the real `gh` against a fake GitHub."""

import json
import os
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

from tests.fakes.git_host import HOST, make_check_run
from tests.support.remotes import SECRET_LINE
from tests.support.repo import Repo
from tests.support.server import Workspace, get_workbench_command
from tests.support.turns import add_agent, record_turn, revert_turn, start_agent_turn, wait_for_turn_end


def add_test_command(workspace, source):
    settings = {"testCommands": [{"id": "check", "argv": [sys.executable, "-B", "-c", source]}]}
    workspace.server.call("project/update", projectId=workspace.project_id, settings=settings)


def test_from_a_prompt_to_a_pull_request(start_server, repo, host, gh_environment):
    server = start_server(gh_environment)
    add_agent(server)
    project = server.open(repo)
    add_test_command(project, "import app")
    created = project.call("git/worktree/create", fork=True, title="Private title", branch="retry")
    workspace = Workspace(server, created["thread"])
    steps = ["write_file", "app.py", "print(2)\n"], ["send_text", f"I changed {created['path']}/app.py."]
    wait_for_turn_end(workspace, start_agent_turn(workspace, *steps))
    workspace.call("test/run", commandId="check")
    workspace.call("git/stage", path="app.py", expectedRevision=workspace.get_revision("app.py", "working"))
    commit = workspace.call("git/commit", message="Retry failed uploads")["commit"]["id"]

    draft = workspace.call("pullRequest/draft")
    assert (draft["title"], draft["base"], draft["method"]) == ("Retry failed uploads", "main", "gh")
    assert "> I changed app.py." in draft["body"]
    assert "passed. It ran on this exact code." in draft["body"]
    assert "write_file" not in draft["body"] and "Private" not in draft["body"]
    assert "write_file" in workspace.call("pullRequest/draft", includePrompts=True)["body"]
    assert workspace.call("pullRequest/read") == {"pullRequest": None, "isAvailable": True}

    request = {"title": "--web", "body": draft["body"] + "Edited: $(date) é"}
    assert "Push first" in workspace.expect_error("pullRequest/create", **request).message
    assert list(host.read_refs()) == ["refs/heads/main"]
    workspace.call("git/push")
    result = workspace.call("pullRequest/create", **request)
    assert result == {"url": f"http://{HOST}/acme/app/pull/1", "created": True, "includesBody": True}
    assert (
        host.pull_requests[0].items() >= (request | {"baseRefName": "main", "headRefName": "retry"}).items()
    )
    assert "already exists" in workspace.expect_error("pullRequest/create", **request).message

    host.checks = [
        make_check_run("lint", "SUCCESS"),
        make_check_run("e2e", None),
        make_check_run("unit", "TIMED_OUT"),
    ]
    pull_request = workspace.call("pullRequest/read")["pullRequest"]
    assert (pull_request["state"], pull_request["head"], pull_request["isCurrent"]) == ("open", commit, True)
    assert [(check["name"], check["state"]) for check in pull_request["checks"]] == [
        ("unit", "failed"),
        ("e2e", "pending"),
        ("lint", "passed"),
    ]

    Repo(created["path"]).commit({"app.py": "print(3)\n"})
    host.pull_requests[0]["state"] = "MERGED"
    pull_request = workspace.call("pullRequest/read")["pullRequest"]
    assert (pull_request["state"], pull_request["isCurrent"]) == ("merged", False)
    host.pull_requests[0]["headRefOid"] = "1" * 40
    assert workspace.call("pullRequest/read")["pullRequest"] is None
    assert {request.headers["host"] for request in host.filter_requests("graphql")} == {f"api.{HOST}"}


def test_a_fork_proposes_to_the_repository_that_its_base_tracks(start_server, repo, host, gh_environment):
    fork = host.create_repository("ada/app")
    repo.git("remote", "add", "fork", f"http://{HOST}/ada/app.git")
    repo.git("config", "remote.pushDefault", "fork")
    repo.git("switch", "-qc", "retry")
    commit = repo.commit()
    workspace = start_server(gh_environment).open(repo)
    workspace.call("git/push")
    workspace.call("pullRequest/create", title="Retry", draft=True)
    assert fork.git("rev-parse", "retry") == commit
    assert host.pull_requests[0]["headRefName"] == "ada:retry"
    host.pull_requests.append(host.pull_requests[0] | {"headRefName": "stranger:retry"})
    pull_request = workspace.call("pullRequest/read")["pullRequest"]
    assert (pull_request["number"], pull_request["state"], pull_request["checkState"]) == (1, "draft", None)


def test_the_draft_says_what_the_tests_do_not_show(workspace, repo, host):
    def get_body():
        return workspace.call("pullRequest/draft")["body"]

    assert "another branch" in workspace.expect_error("pullRequest/draft").message
    repo.git("switch", "-qc", "retry")
    assert "no commits" in workspace.expect_error("pullRequest/draft").message
    repo.commit({"app.py": "print(2)\n", "settings.py": SECRET_LINE}, "Use <b>bold</b>")
    assert "No test run is recorded" in (body := get_body())
    assert "high: a possible secret" in body and "settings.py" not in body
    assert r"Use \<b\>bold\</b\>" in body

    add_test_command(workspace, "raise SystemExit(3)")
    repo.write("notes.txt", "uncommitted\n")
    workspace.call("test/run", commandId="check")
    assert "**Failed:**" in (body := get_body())
    assert "It ran with uncommitted changes" in body
    repo.git("checkout", "notes.txt")
    assert "**Stale:**" in get_body()


def test_the_draft_cites_only_turns_whose_changes_it_contains(workspace, repo, host):
    repo.git("switch", "-qc", "retry")
    with record_turn(workspace, "Reverted work") as turn_id:
        repo.write("app.py", "print(0)\n")
    revert_turn(workspace, turn_id)
    with record_turn(workspace, "Committed work"):
        repo.write("app.py", "print(2)\n")
    repo.commit()
    with record_turn(workspace, "Uncommitted work"):
        repo.write("notes.txt", "two\n")
    assert workspace.call("pullRequest/draft")["prompts"] == "\n## Prompts\n\n> Committed work\n"


def test_without_a_login_the_command_gives_the_compare_page(cli, repo, host):
    repo.git("switch", "-qc", "fix/retry")
    repo.commit({"app.py": "print(2)\n"}, "Retry & log")
    cli("trust")
    assert "pass --yes" in cli("pr", "create").stderr
    assert "workbench push" in cli("pr", "create", "--yes").stderr
    assert list(host.read_refs()) == ["refs/heads/main"]

    result = json.loads(cli("pr", "create", "--yes", "--push", "--json").stdout)
    url = urlsplit(result["url"])
    assert (result["created"], url.path) == (False, "/acme/app/compare/main...fix/retry")
    assert parse_qs(url.query)["title"] == ["Retry & log"]
    assert not host.filter_requests("graphql")


def test_on_a_terminal_the_draft_is_edited_and_a_secret_asks_first(
    cli, repo, host, gh_environment, env, database
):
    repo.git("switch", "-qc", "retry")
    repo.commit({"settings.py": SECRET_LINE}, "Retry")
    cli("trust")
    editor = repo.write(".git/editor", "#!/bin/sh\nprintf 'My title\\n\\nMy words\\n' > \"$1\"\n", 0o755)

    def run_with_answers(answers):
        controller, terminal = os.openpty()
        with open(controller, "wb", 0) as keyboard, open(terminal, "rb") as stdin:
            keyboard.write(answers)
            command = [*get_workbench_command(), "--database", database, "pr", "create"]
            environment = env | gh_environment | {"EDITOR": str(editor)}
            return subprocess.run(
                command, cwd=repo.path, env=environment, stdin=stdin, capture_output=True, text=True
            )

    declined = run_with_answers(b"y\nn\n")
    assert (declined.returncode, list(host.read_refs())) == (1, ["refs/heads/main"])
    assert "settings.py:1" in declined.stdout
    assert run_with_answers(b"e\ny\ny\n").stdout.endswith("/pull/1\n")
    assert (host.pull_requests[0]["title"], host.pull_requests[0]["body"]) == ("My title", "My words\n")
    host.checks = [make_check_run("unit", "FAILURE")]
    assert "Checks: 1 failed" in cli("pr", env=gh_environment).stdout
