import re
import shlex
import subprocess
import sys

import pytest

from app_server.client import Client, RpcError
from tests.support.schema import ROOT
from tests.support.server import get_workbench_command


def test_the_example_in_the_docs_does_what_it_says(repo, env, tmp_path):
    repo.commit({"app.py": "x = 1\n"})
    repo.write("app.py", "x = 2\n")
    repo.write("debug.log", "noise\n")
    (example,) = re.findall("```python\n(.*?)```", (ROOT / "docs/scripting.md").read_text(), re.DOTALL)
    (tmp_path / "example.py").write_text(example)
    done = subprocess.run(
        [sys.executable, tmp_path / "example.py", repo.path],
        env=env,
        capture_output=True,
        text=True,
        check=True,
    )
    assert "modified app.py +1 -1" in done.stdout and "workbench undo undo_" in done.stdout
    assert repo.get_status() == [" M app.py"]


def test_any_command_can_be_the_transport(repo, env, database):
    for number in range(3):
        repo.write(f"f{number}", "")
    command = [
        "sh",
        "-c",
        f"echo Welcome; exec {shlex.join(get_workbench_command())} serve --database {database}",
    ]
    with Client(command, env=env) as client:
        thread = client.workspace_open(path=str(repo.path)).thread
        pages = client.git_status.pages(thread_id=thread.id, limit=2)
        assert [len(page.status.entries) for page in pages] == [2, 1]
        with pytest.raises(RpcError) as error:
            client.file_write(thread_id=thread.id, path="f", content="", expected_sha256=None)
        assert error.value.code == "PERMISSION_DENIED"
        client.call("thread/rename", {"threadId": thread.id, "title": "Renamed"})
        assert [message.params["type"] for message in client.notifications(timeout=0)] == [
            "thread.created",
            "thread.renamed",
        ]
    with pytest.raises(ConnectionError):
        client.project_list()


def test_a_command_that_is_no_server_is_an_error():
    with pytest.raises(ConnectionError):
        Client(["true"])
