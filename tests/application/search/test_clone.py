"""Cloning a search result from the fake, which speaks git's smart HTTP protocol as GitHub does."""

from pathlib import Path

import pytest

from tests.fakes.github import GitHub


@pytest.fixture
def host(repo, tmp_path):
    (tmp_path / "hosted").mkdir()
    (tmp_path / "hosted/a__b").symlink_to(repo.path)
    with GitHub(tmp_path / "hosted") as fake_github:
        yield fake_github


def get_clone_directory(opened):
    return Path(opened["project"]["canonicalPath"])


def test_a_cited_commit_is_found_after_a_forced_push(server, repo, host):
    cited = repo.commit({"a": "cited\n"})
    repo.git("commit", "--amend", "-m", "Rewritten")
    repo.commit({"a": "later\n"})
    opened = server.call("project/clone", url=f"{host.url}/a/b", commit=cited)
    assert (get_clone_directory(opened) / "a").read_text() == "cited\n"


def test_an_empty_repository_can_be_cloned(server, repo, host):
    repo.git("update-ref", "-d", "HEAD")
    assert [
        path.name
        for path in get_clone_directory(server.call("project/clone", url=f"{host.url}/a/b")).iterdir()
    ] == [".git"]


def test_an_unknown_repository_is_named_as_such(server, host):
    assert "was not found" in server.expect_error("project/clone", url=f"{host.url}/no/such").message


def test_the_proxy_setting_is_used_and_not_kept(start_server, repo, host, tmp_path):
    repo.commit({"a": "1"})
    with GitHub(tmp_path / "hosted") as proxy:
        server = start_server({"WORKBENCH_PROXY": proxy.url, "NO_PROXY": "", "no_proxy": ""})
        opened = server.call("project/clone", url=f"{host.url}/a/b")
    assert (bool(proxy.requests), host.requests) == (True, [])
    assert proxy.url not in (get_clone_directory(opened) / ".git/config").read_text()


def test_the_same_clone_asked_for_twice_at_once_is_made_once(server, repo, host):
    repo.commit({"a": "1"})
    first, second = (server.send("project/clone", url=f"{host.url}/a/b") for _ in range(2))
    assert server.wait_for_result(first)["thread"] == server.wait_for_result(second)["thread"]
