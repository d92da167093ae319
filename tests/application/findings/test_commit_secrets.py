"""A commit that adds a secret asks first."""

import pytest
from ptyprocess import PtyProcessUnicode

from tests.support.server import get_workbench_command
from tests.support.text_changes import make_github_token

TOKEN = make_github_token()


@pytest.fixture(autouse=True)
def stage_secret(repo):
    repo.commit({"old.py": f"token = '{make_github_token(1)}'\n"}, "First")
    repo.git("add", repo.write("new.py", f"\ntoken = '{TOKEN}'\n"))


def get_subject(repo):
    return repo.git("log", "-1", "--format=%s").strip()


def test_an_acceptance_covers_only_the_secrets_that_were_shown(workspace, repo):
    params = {"message": "Second", "checkSecrets": True}
    details = workspace.expect_error("git/commit", **params).details
    assert [(item["path"], item["line"]) for item in details["findings"]] == [("new.py", 2)]
    assert TOKEN[4:] not in str(details)
    repo.git("add", repo.write("later.py", make_github_token(2)))
    details = workspace.expect_error("git/commit", **params, acceptedSecrets=details["digest"]).details
    assert (details["findingCount"], get_subject(repo)) == (2, "First")
    workspace.call("git/commit", **params, acceptedSecrets=details["digest"])
    assert get_subject(repo) == "Second"


def test_the_index_is_checked_and_a_dismissed_secret_does_not_ask(workspace, repo):
    repo.write("new.py", "removed from the working tree only\n")
    (finding,) = workspace.expect_error("git/commit", amend=True, checkSecrets=True).details["findings"]
    workspace.call("finding/dismiss", findingId=finding["id"])
    repo.write("unstaged.py", make_github_token(2))
    assert workspace.call("git/commit", message="Second", checkSecrets=True)["commit"]["subject"] == "Second"


def test_without_a_terminal_the_command_refuses_and_names_the_flag(cli, repo):
    cli("trust")
    result = cli("commit", "-m", "Second")
    assert (result.returncode != 0, get_subject(repo)) == (True, "First")
    assert "new.py:2: A GitHub token was added." in result.stderr
    assert "--allow-secrets" in result.stderr
    assert cli("commit", "-m", "Second", "--allow-secrets").returncode == 0
    assert get_subject(repo) == "Second"


def test_in_a_terminal_the_command_asks(cli, repo, env, database):
    cli("trust")
    for answer, exit_code, subject in (("n", 1, "First"), ("y", 0, "Second")):
        process = PtyProcessUnicode.spawn(
            [*get_workbench_command(), "commit", "-m", "Second"],
            cwd=repo.path,
            env=env | {"WORKBENCH_DATABASE": str(database)},
        )
        output = ""
        while "y or n: " not in output:
            output += process.read()
        process.write(f"{answer}\n")
        assert (process.wait(), get_subject(repo)) == (exit_code, subject)
        process.close()
