import pytest

from tests.support.patches import list_changed_lines
from tests.support.repo import Repo
from tests.support.traps import install_trap, write_trap


@pytest.fixture
def trap(tmp_path):
    return write_trap(tmp_path)


def read_everything(workspace):
    for scope in ("all", "staged", "working"):
        workspace.get_diff(scope=scope)
    for method, params in (
        ("git/diff", {"base": "HEAD"}),
        ("git/diff", {"commit": "HEAD"}),
        ("git/log", {}),
        ("git/refs", {}),
        ("git/show", {"path": "a"}),
        ("file/list", {}),
    ):
        workspace.call(method, **params)


def test_reading_an_untrusted_repository_runs_none_of_its_code(shared_server, repo, trap, tmp_path):
    library = Repo(tmp_path / "library")
    library.commit({"a": "1\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "sub")
    repo.commit({"a": "1\n", "b": "1\n"})
    repo.write("b", "2\n")
    repo.git("add", "b")
    repo.write("a", "2\n")
    repo.write("sub/a", "2\n")
    submodule = Repo(repo / "sub")
    submodule.git("config", "filter.inner.clean", str(trap))
    submodule.git("config", "core.fsmonitor", str(trap))
    submodule.write(".gitattributes", "a filter=inner\n")
    install_trap(repo, trap)
    workspace = shared_server.open(repo, trusted=False)
    read_everything(workspace)
    assert workspace.get_status() == {"a": " M", "b": "M ", "sub": " M"}
    assert workspace.call("git/status")["status"]["entries"][0]["skippedFilter"] == "a=b.c"
    file = workspace.get_diff()["a"]
    assert list_changed_lines(file) == ["-1", "+2"] and "untrusted" in file["notes"][0]
    assert not (tmp_path / "trap-executed").exists()
    shared_server.call("project/update", projectId=workspace.project_id, trustState="trusted")
    assert workspace.get_diff()["a"]["skippedFilter"] is None
    assert (tmp_path / "trap-executed").exists()


def test_a_partial_clone_fetches_nothing_through_its_own_command(shared_server, repo, trap, tmp_path):
    repo.commit({"a": "1\n"})
    oid = repo.git("rev-parse", "HEAD:a")
    (repo / f".git/objects/{oid[:2]}/{oid[2:]}").unlink()
    repo.write("a", "changed\n")
    for key, value in (
        ("core.repositoryFormatVersion", "1"),
        ("extensions.partialClone", "origin"),
        ("remote.origin.promisor", "true"),
        ("remote.origin.url", str(tmp_path)),
        ("remote.origin.uploadpack", str(trap)),
    ):
        repo.git("config", key, value)
    assert shared_server.open(repo, trusted=False).expect_error("git/diff").code == "GIT_UNAVAILABLE"
    assert not (tmp_path / "trap-executed").exists()


def test_an_untrusted_repository_cannot_point_git_at_other_files(shared_server, repo, tmp_path):
    repo.commit({"a": "1\n"})
    (tmp_path / "secret").write_text("secret\n")
    repo.git("config", "core.worktree", str(tmp_path))
    assert shared_server.open(repo, trusted=False).get_diff() == {}


def test_no_program_or_module_is_taken_from_the_repository(cli, repo, trap, env, tmp_path):
    repo.write("git", trap.read_text(), mode=0o755)
    for name in ("core/__init__.py", "protocol.py", "pydantic.py"):
        repo.write(name, f"open({str(tmp_path / 'trap-executed')!r}, 'w')")
    assert cli("diff", env={"PATH": ".::" + env["PATH"]}).returncode == 0
    assert not (tmp_path / "trap-executed").exists()


@pytest.mark.parametrize("directory", [".", "pkg"])
def test_a_turn_locks_its_directories_against_other_clients(start_server, repo, directory):
    repo.commit({"pkg/a": "1\n"})
    owner = start_server().open(repo)
    other = start_server().open(repo / directory)
    turn = owner.start_turn()
    assert other.expect_error("file/write", path="theirs", content="", expectedSha256=None).code == "CONFLICT"
    assert owner.call("file/write", path="mine", content="", expectedSha256=None)
    owner.call("turn/complete", turnId=turn["id"])
    assert other.call("file/write", path="theirs", content="", expectedSha256=None)


def test_a_tree_made_by_hand_cannot_name_a_file_outside(shared_server, repo, tmp_path):
    (tmp_path / "secret").write_text("secret\n")
    repo.commit({"a": "1\n"})
    inner = repo.git("mktree", input=f"100644 blob {repo.git('rev-parse', ':a')}\tsecret\n".encode())
    tree = repo.git("mktree", input=f"040000 tree {inner}\t..\n".encode())
    repo.git("update-ref", "HEAD", repo.git("commit-tree", tree, "-m", "Crafted"))
    workspace = shared_server.open(repo, trusted=False)
    assert (
        list(workspace.get_diff())
        == list(workspace.get_diff(base="HEAD"))
        == list(workspace.get_status())
        == ["a"]
    )
