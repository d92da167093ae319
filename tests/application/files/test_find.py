import json
import shutil
import sys

import pytest

from tests.support.repo import Repo
from tests.support.server import wait_until


def find_paths(workspace, query="", **params):
    return [match["path"] for match in workspace.call("file/find", query=query, **params)["matches"]]


def test_tracked_and_untracked_files_are_found_but_not_ignored_or_deleted_ones(workspace, repo):
    repo.commit({"src/user_service.py": "", "gone_us.py": "", "build/kept_us.js": ""})
    repo.write(".gitignore", "build/\n")
    repo.write("build/made_us.js", "")
    repo.write("us.txt", "")
    (repo / "gone_us.py").unlink()
    assert workspace.call("file/find", query="US", limit=2) == {
        "matches": [
            {"path": "us.txt", "positions": [0, 1]},
            {"path": "src/user_service.py", "positions": [4, 5]},
        ],
        "truncated": True,
    }
    assert find_paths(workspace, "us") == ["us.txt", "src/user_service.py", "build/kept_us.js"]
    assert find_paths(workspace, "zq") == find_paths(workspace, "u\0") == []


def test_the_results_follow_each_change(workspace, repo):
    repo.commit({"a.txt": ""})
    workspace.call("workspace/watch")
    for number in range(3):
        workspace.call("file/write", path=f"new/{number}/b.py", content="", expectedSha256=None)
        # Only Linux can be asked for the events that it has queued.
        wait_until(
            lambda number=number: len(find_paths(workspace, ".py")) == number + 1,
            0 if sys.platform == "linux" else 30,
        )
    repo.write("new/.gitignore", "0/\n")
    shutil.move(repo / "new/1", repo / "moved")
    wait_until(lambda: find_paths(workspace, ".py") == ["moved/b.py", "new/2/b.py"], 30)
    repo.git("add", "-f", "new/0")
    wait_until(lambda: "new/0/b.py" in find_paths(workspace, ".py"), 30)


def test_submodules_and_nested_repositories_are_entered_but_links_are_not(workspace, repo, tmp_path):
    Repo(repo / "module").commit({"inner.py": ""})
    repo.commit({"swapped/secret.py": ""})
    Repo(repo / "nested").write("other.py", "")
    shutil.move(repo / "swapped", tmp_path / "outside")
    (repo / "swapped").symlink_to(tmp_path / "outside")
    assert find_paths(workspace) == ["swapped", "module/inner.py", "nested/other.py"]


def test_a_subdirectory_workspace_has_only_its_own_paths(shared_server, repo):
    repo.commit({"top.py": "", "pkg[1]/a.py": "", "pkg1/c.py": ""})
    repo.write("pkg[1]/b.py", "")
    assert find_paths(shared_server.open(repo / "pkg[1]")) == ["a.py", "b.py"]


def test_a_directory_that_an_outer_repository_ignores_is_searched(shared_server, repo):
    repo.write(".gitignore", "*\n")
    repo.write("project/src/a.py", "needle")
    workspace = shared_server.open(repo / "project")
    assert (
        find_paths(workspace)
        == [match["path"] for match in workspace.call("file/grep", query="needle")["matches"]]
        == ["src/a.py"]
    )


def test_a_plain_directory_honours_its_gitignore_and_is_left_untouched(shared_server, tmp_path):
    directory = tmp_path / "plain"
    (directory / "node_modules").mkdir(parents=True)
    for name in ("a.js", "node_modules/b.js"):
        (directory / name).touch()
    (directory / ".gitignore").write_text("node_modules\n")
    assert find_paths(shared_server.open(directory), "js") == ["a.js"]
    assert not (directory / ".git").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a name that is not UTF-8")
def test_unusual_names_are_returned_in_a_readable_form(workspace, repo):
    repo.write(b"caf\xe9\t\n.txt", "text")
    [path] = find_paths(workspace, "caf")
    assert workspace.call("file/read", path=path)["file"]["content"] == "text"


def test_the_command_prints_paths_as_typed_from_the_working_directory(cli, repo):
    repo.commit({"src/app.py": "", "docs/app\x1b.md": ""})
    assert cli("find", "app", cwd=repo / "src").stdout == "app.py\n../docs/app\\x1b.md\n"
    assert json.loads(cli("find", "app", "-n", "1", "--json").stdout)["truncated"]
    assert cli("find", "zzz").returncode == 1
    assert "limit" in cli("find", "app", "-n", "0").stderr
