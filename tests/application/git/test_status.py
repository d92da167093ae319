"""`git/status`."""

import pytest

from tests.support.repo import Repo


def test_status_names_the_branch_and_its_upstream(workspace, repo):
    repo.commit({"a": "1\n"})
    repo.git("branch", "upstream")
    repo.git("branch", "--set-upstream-to=upstream")
    repo.commit()
    status = workspace.call("git/status")["status"]
    fields = [status[key] for key in ("repositoryRoot", "branch", "upstream", "ahead", "behind", "detached")]
    assert fields == [str(repo.path), "main", "upstream", 1, 0, False]
    repo.git("switch", "--detach")
    status = workspace.call("git/status")["status"]
    assert (status["branch"], status["detached"]) == (None, True)


def test_status_pages_can_end_between_the_two_entries_of_a_path(workspace, repo):
    repo.commit({"a": "1\n", "b": "1\n"})
    repo.git("rm", "--cached", "a", "b")
    pages = workspace.iter_pages("git/status", limit=1)
    assert [(entry["path"], entry["kind"]) for page in pages for entry in page["status"]["entries"]] == [
        *(("a", "deleted"), ("a", "untracked"), ("b", "deleted"), ("b", "untracked"))
    ]


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick", "revert"])
def test_the_status_names_an_unfinished_operation(shared_server, tmp_path, operation):
    repo = Repo(tmp_path / "other")
    repo.commit({"a": "1\n"})
    repo.git("switch", "-q", "-c", "side")
    repo.commit({"a": "2\n"})
    repo.git("switch", "-q", "main")
    repo.commit({"a": "3\n"})
    # With the reftable backend, git stores some operation markers as refs.
    repo.git("refs", "migrate", "--ref-format=reftable", check=False)
    workspace = shared_server.open(repo)
    repo.git(operation, "side", check=False)
    assert workspace.call("git/status")["status"]["operation"] == operation
    repo.git(operation, "--abort")
    assert workspace.call("git/status")["status"]["operation"] is None


def test_the_status_of_one_path_is_its_part_of_the_whole(workspace, repo):
    repo.commit({name: f"{name}\n" * 20 for name in ("moved", "intended", "gone", "removed")})

    def check_each_path():
        whole = workspace.call("git/status")["status"]["entries"]
        for path in {entry[end] for entry in whole for end in ("path", "originalPath")} - {None}:
            part = [entry for entry in whole if path in (entry["path"], entry["originalPath"])]
            assert workspace.call("git/status", paths=[path])["status"]["entries"] == part

    (repo / "gone").unlink()
    check_each_path()
    (repo / "intended").rename(repo / "intent")
    repo.git("add", "-N", "intent")
    check_each_path()
    repo.git("mv", "moved", "arrived")
    check_each_path()
    repo.git("rm", "-q", "removed")
    check_each_path()
    assert workspace.get_status() == {"gone": " D", "intent": " R", "arrived": "R ", "removed": "D "}
