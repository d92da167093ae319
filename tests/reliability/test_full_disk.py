"""A real full disk: a small tmpfs in a mount namespace that only the server is in."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.repo import Repo
from tests.support.server import Server

NAMESPACE = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]


@pytest.mark.parametrize("full", ["workspace", "store"])
def test_a_change_that_does_not_fit_is_refused_whole_and_works_once_space_is_freed(tmp_path, env, full):
    if sys.platform != "linux" or subprocess.run([*NAMESPACE, "true"], capture_output=True).returncode:
        pytest.skip("Mount namespaces are not available")
    small, large = tmp_path / "small", tmp_path / "roomy"
    for directory in (small, large):
        directory.mkdir()
    workspace_directory, store = (small, large) if full == "workspace" else (large, small)
    Repo(tmp_path / "seed").commit({"a": "committed\n" * 5000})
    setup = f'mount -t tmpfs -o size=4m none {small} && cp -a {tmp_path}/seed {workspace_directory}/repo && exec "$@"'
    server = Server(store / "database", env, wrapper=[*NAMESPACE, "sh", "-c", setup, "sh"])
    try:
        inside = Path(f"/proc/{server.process.pid}/root")
        file, filler = (
            inside / workspace_directory.relative_to("/") / "repo/a",
            inside / small.relative_to("/") / "filler",
        )
        workspace = server.open(workspace_directory / "repo")
        workspace.call("file/write", path="first", content="", expectedSha256=None)
        work = b"work\n" * 20_000
        file.write_bytes(work)
        changes = {
            "file/write": {"content": "new\n" * 20_000, "expectedSha256": hashlib.sha256(work).hexdigest()},
            "git/discard": {"expectedRevision": workspace.get_revision("a")},
        }
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(5 << 20))
        for method, params in changes.items():
            error = workspace.expect_error(method, path="a", **params)
            assert error.code == "CONFLICT" and "space" in error.message
            assert file.read_bytes() == work
        assert workspace.get_status() == {"a": " M", "first": "??"}
        filler.unlink()
        for method, params in changes.items():
            workspace.undo(workspace.call(method, path="a", **params)["undoId"])
        assert file.read_bytes() == work
    finally:
        server.close()
