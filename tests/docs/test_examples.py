"""Every code block of the manual runs. One of a kind that is not known here fails."""

import asyncio
import contextlib
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.docs.pages import MANUAL, list_code_blocks
from tests.fakes.sample import PROJECTS, github  # noqa: F401
from tests.support.projects import add_environment, format_package_json
from tests.support.repo import Repo
from tests.support.schema import ROOT, check_message
from tests.support.server import INITIALIZE, Server, get_workbench_command
from tests.support.turns import AGENT_COMMAND, get_assistant_text, wait_for_turn_end

FILES = {
    "README.md": "Hello\n",
    "src/app.py": "try:\n    run()\n",
    "src/tool.py": "def smoke_test():\n    parse('--force')\n",
    "packages/web/index.ts": "// TODO\n",
    "packages/web/package.json": format_package_json(scripts={"test": "test -f index.ts"}),
    "pyproject.toml": "[tool.pytest.ini_options]\n",
    # It fails once, so that there is a failure to run again.
    "tests/test_app.py": "import os\ndef test_start():\n    assert os.path.exists('ran') or os.mkdir('ran')\n",
}
AGENT = ["sh", "-c", "echo done >> src/app.py"]
PROGRAMS = {
    "workbench": get_workbench_command(),
    "gemini": AGENT_COMMAND,
    "claude": AGENT,
    "your-agent": AGENT,
}
# Substitutions for placeholders, and for text that must not run verbatim.
REWRITES = {
    r"\bTURN\b": "$(workbench turns | cut -d' ' -f1)",
    r"\bCHECKPOINT\b": "$(workbench checkpoints -n 1 | cut -d' ' -f1)",
    r"^workbench restore\b": "workbench restore --yes",
    r"\bCHECKOUTS\b": '"$HOME/checkouts"',
    r"--port \d+": "--port 0",
    r"http://localhost:\d+": """'"$GITHUB_API_URL"'""",
    r"^workbench revert\b": "workbench revert --yes",
    r"^workbench test +#": "workbench test || [ $? = 1 ] #",
    r"\bworkbench-desktop$": "workbench_desktop",
}


def collect_examples(language):
    return [
        pytest.param(text, id=page)
        for page in MANUAL
        for kind, text in list_code_blocks(page)
        if kind == language
    ]


@pytest.fixture
def projects():
    named = {"encode/httpx": "HTTP/2 and SOCKS proxy", "jawah/niquests": "HTTP/3 and retries"}
    return PROJECTS | {
        name: {"README.md": f"A Python HTTP client with {description}.\n"}
        for name, description in named.items()
    }


@pytest.fixture
def reader(repo, env, github, tmp_path):  # noqa: F811
    """An environment whose repository and home directory contain what the examples refer to."""
    add_environment(repo)
    repo.commit(FILES)
    repo.write("src/app.py", "try:\n    run(1)\n")
    repo.write("notes.txt", "note\n")
    home = Repo(tmp_path / "home/code/shop").path.parents[1]
    for cases in (ROOT / "tests/evaluation").glob("*.jsonl"):
        for name in set(re.findall(r'"repo": "(.*?)/(.*?)"', cases.read_text())):
            (home / "checkouts" / "__".join(name)).mkdir(parents=True, exist_ok=True)
    (home / "bin").mkdir()
    for name, command in PROGRAMS.items():
        (home / "bin" / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        (home / "bin" / name).chmod(0o755)
    initialize = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": INITIALIZE}
    return (
        env
        | github.get_environment(token=True)
        | {"PATH": f"{home}/bin:{env['PATH']}", "npm_config_update_notifier": "false"}
        | {"CHECKOUT": str(ROOT), "PYTHON": sys.executable, "INITIALIZE": json.dumps(initialize)}
    )


def run_command(command, repo, env, input=""):
    done = subprocess.run(command, cwd=repo.path, env=env, input=input, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_shell(script, repo, env):
    for pattern, replacement in REWRITES.items():
        script = re.sub(pattern, replacement, script, flags=re.MULTILINE)
    run_command(["sh", "-exc", Path(__file__).with_name("programs.sh").read_text() + script], repo, env)


@pytest.mark.parametrize("page", MANUAL)
def test_every_block_is_of_a_kind_that_runs(page):
    assert {language for language, _ in list_code_blocks(page)} <= {"sh", "json", "python"}


@pytest.mark.parametrize("page", [page for page in MANUAL if "sh" in dict(list_code_blocks(page))])
def test_a_pages_shell_examples_run_in_order(page, repo, reader, skip_unavailable):
    script = "".join(text for language, text in list_code_blocks(page) if language == "sh")
    if "| jq " in script and not shutil.which("jq"):
        skip_unavailable("jq is not on PATH")
    run_shell(script if "workbench trust" in script else f"workbench trust\n{script}", repo, reader)


def test_the_agent_that_the_manual_adds_answers(repo, reader, database):
    (example,) = [text for _, text in list_code_blocks("docs/acp.md") if "settings/update" in text]
    run_shell(example, repo, reader)
    with contextlib.closing(Server(database, reader)) as server:
        workspace = server.open(repo)
        assert (
            get_assistant_text(
                wait_for_turn_end(workspace, workspace.start_turn("Hello", agent="gemini")["id"])
            )
            == "You said: Hello"
        )


@pytest.mark.parametrize("example", collect_examples("json"))
def test_json_examples_are_accepted(example, repo, reader):
    match json.loads(example):
        case {"method": _, "id": _} as request:
            reply = json.loads(run_command(["workbench", "serve"], repo, reader, example))
            check_message(reply, request)
            assert "result" in reply
        case {"method": _} as notification:
            check_message({"jsonrpc": "2.0"} | notification)
        case {"mustHave": _}:
            run_command(["workbench", "search", "--spec", "-"], repo, reader, example)
        case {"mcpServers": {"workbench": {"command": command, "args": arguments}}}:
            arguments = [word.replace("/path/to/project", str(repo.path)) for word in arguments]
            server = StdioServerParameters(command=command, args=arguments, env=reader)
            assert "notes.txt" in asyncio.run(get_status_over_mcp(server))
        case _:
            pytest.fail("Add a case that runs this kind of example.")


async def get_status_over_mcp(server):
    async with Client(server) as client:
        return (await client.call_tool("git_status", {})).content[0].text


@pytest.mark.parametrize("example", collect_examples("python"))
def test_python_examples_run_or_quote_the_source(example, repo, reader):
    if example.startswith("@method"):
        declaration = example.partition('"""')[0]
        assert any(declaration in file.read_text() for file in (ROOT / "core/application").rglob("*.py"))
    else:
        assert run_command([sys.executable, "-c", example, repo.path], repo, reader)
