"""Cloning a repository as a new project."""

import functools
import http.server
import threading

import pytest

from tests.support.repo import Repo


@pytest.fixture
def origin(repo):
    """The repository's URL, on a loopback server."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=repo.path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as web:
        threading.Thread(target=web.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{web.server_port}/.git"
        web.shutdown()


def test_a_clone_is_untrusted_and_at_the_cited_commit(server, repo, origin, tmp_path):
    cited = repo.commit({"a": "cited\n"})
    repo.commit({"a": "later\n"})
    # A plain web server can serve only refs that are files.
    repo.git("refs", "migrate", "--ref-format=files", check=False)
    repo.git("update-server-info")
    opened = server.call("project/clone", url=origin, commit=cited)
    assert opened["project"]["trustState"] == "untrusted"
    assert server.call("file/read", threadId=opened["thread"]["id"], path="a")["file"]["content"] == "cited\n"
    assert server.call("project/clone", url=origin, commit=cited)["thread"] == opened["thread"]
    server.call("project/clone", url=origin, path=str(tmp_path / "copies/tip"))
    assert (Repo(tmp_path / "copies/tip").read("a"), Repo(tmp_path / "copies/tip").get_status()) == (
        "later\n",
        [],
    )
    assert server.expect_error("project/clone", url=origin, path=str(repo.path)).code == "CONFLICT"
    assert (
        server.expect_error("project/clone", url=origin + "x", path=str(tmp_path / "copies/none")).code
        == "GIT_UNAVAILABLE"
    )
    assert [path.name for path in (tmp_path / "copies").iterdir()] == ["tip"]
    for url in ("--upload-pack=x", "ext::sh -c x", f"file://{repo.path}"):
        assert server.expect_error("project/clone", url=url).rpc_code == -32602
