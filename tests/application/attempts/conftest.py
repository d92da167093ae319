import pytest

from tests.support.repo import Repo
from tests.support.server import Workspace


@pytest.fixture
def create_attempt(workspace, repo):
    """Return a function that forks a worktree, and returns its Thread's client and its checkout."""
    repo.commit({"a": "1\n2\n3\n", "d/b": "b\n", ".gitignore": "build/\n"})

    def create_worktree(title):
        created = workspace.call("git/worktree/create", fork=True, title=title, branchFromTitle=True)
        return Workspace(workspace.server, created["thread"]), Repo(created["path"])

    return create_worktree
