"""Command execution paths that only some versions of git have. The command writes a marker file."""

import asyncio
import os
import subprocess

import pytest

from core.adapters.git import runner
from core.adapters.git.repository import open_repository


def create_partial_clone(repo, settings):
    """Remove the blob of `a`, so that a diff needs the promisor remote."""
    repo.commit({"a": "1\n"})
    repo.git("bundle", "create", "-q", ".git/all.bundle", "main")
    oid = repo.git("rev-parse", "HEAD:a")
    (repo / f".git/objects/{oid[:2]}/{oid[2:]}").unlink()
    repo.write("a", "changed\n")
    promisor = {"core.repositoryFormatVersion": "1", "extensions.partialClone": "origin"}
    for key, value in (promisor | {"remote.origin.promisor": "true"} | settings).items():
        repo.git("config", key, value)


@pytest.fixture
def start_server_with_git(start_server, env, find_tool):
    return lambda git: start_server({"PATH": os.path.dirname(find_tool(git)) + os.pathsep + env["PATH"]})


@pytest.mark.parametrize("git", ["git", "git-2.44.0", "git-2.56.0"])
@pytest.mark.parametrize("protocol", ["none", ""])
def test_a_lazy_fetch_runs_no_remote_helper(start_server_with_git, repo, tmp_path, git, protocol):
    marker = tmp_path / "marker"
    create_partial_clone(
        repo, {"remote.origin.url": f"{protocol}::x", f"alias.remote-{protocol}": f"!touch {marker} #"}
    )
    workspace = start_server_with_git(git).open(repo, trusted=False)
    assert workspace.expect_error("git/diff").code == "GIT_UNAVAILABLE"
    assert not marker.exists()


def test_a_lazy_fetch_reads_no_bundle(start_server_with_git, repo):
    create_partial_clone(
        repo, {"remote.origin.url": "none::x", "fetch.bundleURI": str(repo / ".git/all.bundle")}
    )
    workspace = start_server_with_git("git-2.44.0").open(repo, trusted=False)
    assert workspace.expect_error("git/diff").code == "GIT_UNAVAILABLE"
    assert not list((repo / ".git/objects/pack").iterdir())


@pytest.mark.parametrize("name", ["lint", "a=b.c", "Mixed Case", ""])
@pytest.mark.parametrize("trusted", [False, True])
def test_hooks_defined_in_config_run_only_with_trust(
    find_tool, monkeypatch, env, repo, tmp_path, name, trusted
):
    """No read fires a hook today, so this writes the index with the environment that reads get."""
    git, marker = find_tool("git-2.56.0"), tmp_path / "marker"
    monkeypatch.setattr(runner, "find_git_executable", lambda: git)
    repo.commit({"a": "1\n"})
    for key, value in (("event", "post-index-change"), ("command", f"touch {marker} #"), ("enabled", "true")):
        repo.git("config", f"hook.{name}.{key}", value)
    repository = asyncio.run(open_repository(bytes(repo.path), trusted=trusted))
    environment = repository.git.build_environment() | env
    subprocess.run([git, "update-index", "--force-write-index"], cwd=repo.path, env=environment, check=True)
    assert marker.exists() == trusted
