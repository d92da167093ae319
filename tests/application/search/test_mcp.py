import asyncio
import json
import signal
import subprocess

import pytest
from mcp import Client, StdioServerParameters

from tests.fakes.sample import QUERY, get_tiers
from tests.support.server import get_workbench_command


@pytest.fixture
def with_client(env, github, repo):
    program, *arguments = get_workbench_command()
    server = StdioServerParameters(
        command=program, args=[*arguments, "mcp"], cwd=repo.path, env=env | github.get_environment(token=True)
    )

    async def run_connected(run_steps, **options):
        async with Client(server, **options) as client:
            await run_steps(client)

    return lambda run_steps, **options: asyncio.run(run_connected(run_steps, **options))


@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}])
def test_search(with_client, options):
    async def run_steps(client):
        progress = []

        async def record_progress(done, total, message):
            progress.append(message)

        arguments = {"query": QUERY, "max_results": 1}
        result = await client.call_tool("github_deep_search", arguments, progress_callback=record_progress)
        assert get_tiers(result.structured_content) == {"acme-/quay": "reliable"}
        assert result.content[0].text == result.structured_content["reportMarkdown"]
        assert progress[0].startswith("parse")
        spec = {"mustHave": [{"feature": "image editor"}]}
        result = await client.call_tool(
            "github_deep_search", {"query": "", "spec": spec, "max_results": None}
        )
        assert get_tiers(result.structured_content) == {"other/paint": "reliable"}
        failed = await client.call_tool("github_deep_search", {"query": "and"})
        assert (failed.is_error, failed.structured_content["failureClass"]) == (True, "invalid_request")

    with_client(run_steps, **options)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_while_its_input_is_open(env, number):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*get_workbench_command(), "mcp"], env=env, **pipes) as process:
        process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["id"] == 1
        process.send_signal(number)
        assert process.wait(30) == 130


def test_review_tools_only_read(with_client, repo):
    repo.commit({"a.txt": "old\n"})
    repo.write("a.txt", "new\n")

    async def run_steps(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert {"git_status", "git_diff", "file_read", "file_list"} <= tools.keys()
        assert not {"file_write", "git_discard", "undo_apply", "turn_start", "settings_read"} & tools.keys()
        assert tools["file_read"].input_schema["required"] == ["path"]
        (file,) = (await client.call_tool("git_diff", {"format": "json"})).structured_content["files"]
        assert [line["text"] for line in file["hunks"][0]["lines"]] == ["old", "new"]
        for arguments, cause in [
            ({"path": "../x"}, "WORKSPACE_OUT_OF_SCOPE"),
            ({"threadId": "x"}, "no argument"),
        ]:
            refused = await client.call_tool("file_read", arguments)
            assert (refused.is_error, cause in refused.content[0].text) == (True, True)

    with_client(run_steps)
