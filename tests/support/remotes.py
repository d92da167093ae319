"""Fixtures for a repository with a remote on a fake git host."""

import pytest

from tests.fakes.git_host import HOST, REPOSITORY, GitHost
from tests.support.repo import Repo

# Assembled here so that no scanner takes this file for a leak.
SECRET_LINE = "token = '" + "ghp_" + "x7Kq2mVd9RtLw4Zb8NcY3hFj6PsA1uGe5DoX" + "'\n"


@pytest.fixture
def host(tmp_path, repo):
    """A git host that is the `origin` of `repo`, with one commit on `main`."""
    with GitHost(tmp_path / "host") as git_host:
        repo.commit({"app.py": "print(1)\n", "notes.txt": "one\n"}, "Start")
        repo.git("remote", "add", "origin", git_host.clone_url)
        repo.git("push", "-q", "-u", "origin", "main")
        yield git_host


@pytest.fixture
def colleague(tmp_path, host):
    """Another person's clone."""
    host.bare.git("clone", "-q", ".", str(tmp_path / "colleague"))
    return Repo(tmp_path / "colleague")


@pytest.fixture
def gh_environment(host, repo, find_tool):
    """Make `origin` a GitHub repository, and return the variables that lead git and the real `gh` to `host`."""
    repo.git("remote", "set-url", "origin", f"http://{HOST}/{REPOSITORY}.git")
    repo.git("config", "http.proxy", host.url)
    return host.get_environment(find_tool("gh"))


def push_commit(clone, files, message="Their change"):
    commit = clone.commit(files, message)
    clone.git("push", "-q", "origin", "HEAD")
    return commit
