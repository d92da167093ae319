"""The MCP tools for diffs, comments, findings and test results, through the SDK's client."""

import contextlib

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.support.projects import add_environment
from tests.support.server import TIMEOUT_SECONDS, Workspace, get_workbench_command
from tests.support.turns import LINES


@pytest.fixture
def connect_client(repo, env, database):
    """Return a function that starts `workbench mcp` with extra variables, and returns its `call_tool`."""
    with contextlib.ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal())

        def connect(**variables):
            program, *arguments = [*get_workbench_command(), "--database", str(database), "mcp"]
            server = StdioServerParameters(
                command=program, args=arguments, cwd=repo.path, env=env | variables
            )
            client = stack.enter_context(
                portal.wrap_async_context_manager(Client(server, read_timeout_seconds=TIMEOUT_SECONDS))
            )
            return lambda name, **arguments: portal.call(client.call_tool, name, arguments)

        yield connect


def test_a_diff_is_patch_text(connect_client, repo):
    repo.commit({"edited": LINES, "deleted": "gone\n", "old": LINES * 2, "crlf": "a\r\n"})
    repo.git("mv", "old", "new\nname")
    repo.git("rm", "-q", "deleted")
    repo.write("edited", LINES.replace("line 9\n", "nine\n") + "unterminated")
    repo.write("crlf", "b\r\n")
    repo.write("untracked", "new\n")
    call_tool = connect_client()

    result = call_tool("git_diff")

    assert result.structured_content is None
    first_page = call_tool("git_diff", limit=1).content[0].text
    second_page = call_tool("git_diff", limit=1, cursor=first_page.split()[-1]).content[0].text
    assert second_page.startswith("diff --git a/deleted b/deleted\n")
    assert call_tool("git_diff", format="xml").is_error
    assert "+++ b/untracked\n" in call_tool("git_patch").content[0].text
    repo.git("apply", "--reverse", input=result.content[0].text.encode())
    repo.git("reset", "-q")
    assert repo.get_status() == []


def test_comments_findings_and_test_results_of_the_agents_thread(connect_client, server, repo):
    add_environment(repo)
    repo.commit({"tests/test_a.py": "def test_a(): pass\ndef test_b(): pass\n"})
    oldest = server.open(repo)
    workspace = Workspace(server, oldest.call("thread/fork")["thread"])
    call_tool = connect_client(DEEPCODE_THREAD_ID=workspace.id)
    assert "No test has run" in call_tool("test_read").content[0].text
    workspace.call("test/run", commandId="pytest")
    repo.write("tests/test_a.py", "def test_a(): assert 1 == 2\n")
    workspace.call("test/run", commandId="pytest")

    text = call_tool("test_read").content[0].text

    assert text.startswith("pytest: 1 failed (1 removed, 1 newly failing)\n")
    assert "- removed: tests/test_a.py::test_b\n" in text
    assert "assert 1 == 2" in text
    assert "Stale" not in text
    assert call_tool("test_compare").structured_content["counts"]["removed"] == 1
    repo.write("merged.txt", "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n")
    assert "Stale" in call_tool("test_read").content[0].text
    assert "conflict_marker" in {
        finding["kind"] for finding in call_tool("review_check").structured_content["findings"]
    }
    workspace.call("comment/add", path="merged.txt", line=2, body="Still open")
    resolved = workspace.call("comment/add", path="merged.txt", line=4, body="Done")["comment"]
    workspace.call("comment/update", commentId=resolved["id"], resolved=True)
    comments = call_tool("review_export").structured_content
    assert (comments["count"], "Still open" in comments["markdown"]) == (1, True)
