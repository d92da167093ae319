import pytest

from tests.support.branches import LINES
from tests.support.repo import Repo
from tests.support.server import Workspace


@pytest.fixture
def attempt(workspace, repo):
    """Return the Workspace and Repo of a worktree, after a first commit on `main`."""
    repo.commit(
        {"shared": LINES, "notes": LINES, "other": "other\n", "old/file": "old\n", ".gitignore": "*.env\n"}
    )
    created = workspace.call("git/worktree/create", fork=True)
    return Workspace(workspace.server, created["thread"]), Repo(created["path"])
