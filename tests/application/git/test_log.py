import base64

import pytest

from tests.support.patches import list_changed_lines, make_numbered_lines


def test_the_log_pages_steadily_and_filters(workspace, repo):
    assert workspace.call("git/log")["commits"] == []
    for number in range(5):
        repo.commit({f"f{number % 2}": str(number)}, f"Commit {number}\n\nBody \x1e{number}")
    first = workspace.call("git/log", limit=2)
    repo.commit({"later": ""})
    rest = workspace.call("git/log", cursor=first["nextCursor"])["commits"]
    assert [commit["subject"][-1] for commit in first["commits"] + rest] == list("43210")
    assert (rest[0]["body"], rest[0]["authorName"], rest[-1]["parents"]) == ("Body \x1e2", "Test", [])
    assert [commit["subject"][-1] for commit in workspace.call("git/log", path="f1")["commits"]] == list("31")
    assert len(workspace.call("git/log", base="HEAD~2")["commits"]) == 2
    assert workspace.call("git/refs")["refs"] == ["main"]


def test_a_commits_diff_and_a_file_at_a_revision(workspace, repo):
    root = repo.commit({"old": make_numbered_lines(9), "image": b"\x89PNG\0one"})
    repo.git("mv", "old", "new")
    repo.commit({"new": make_numbered_lines(10), "image": b"\x89PNG\0two"})
    assert {path: file["status"] for path, file in workspace.get_diff(commit=root).items()} == {
        "image": "added",
        "old": "added",
    }
    files = workspace.get_diff(commit="HEAD")
    assert (files["new"]["originalPath"], list_changed_lines(files["new"])) == ("old", ["+line 10"])
    assert workspace.get_diff(commit="HEAD", path="new") == {"new": files["new"]}
    assert (
        workspace.call("git/show", path="old", ref=root, offset=7, maxBytes=7)["file"]["content"]
        == "line 2\n"
    )
    shown = [
        workspace.call("git/show", path="image", blob=files["image"][side], encoding="base64")
        for side in ("oldBlob", "newBlob")
    ]
    assert [base64.b64decode(each["file"]["content"])[-3:] for each in shown] == [b"one", b"two"]
    assert workspace.expect_error("git/show", path="old").code == "FILE_NOT_FOUND"


def test_a_base_shows_commits_and_uncommitted_work_as_one_review(workspace, repo):
    repo.commit({"old": make_numbered_lines(20), "gone": "0\n"})
    repo.git("switch", "-c", "work")
    repo.git("mv", "old", "new")
    repo.git("rm", "gone")
    repo.commit({"added": "1\n"})
    repo.write("new", make_numbered_lines(21))
    repo.write("added", "2\n")
    files = workspace.get_diff(base="main")
    assert {path: (file["status"], list_changed_lines(file)) for path, file in files.items()} == {
        "added": ("added", ["+2"]),
        "gone": ("deleted", ["-0"]),
        "new": ("renamed", ["+line 21"]),
    }
    assert [
        file for page in workspace.iter_pages("git/diff", base="main", limit=1) for file in page["files"]
    ] == list(files.values())


@pytest.mark.parametrize(
    "ref", ["--output=written", "-p", "HEAD..HEAD", "^HEAD", "HEAD:a", "no\0such", "HEAD --all"]
)
def test_a_ref_is_never_an_option(workspace, repo, ref):
    repo.commit({"a": "1\n"})
    for method, params in (
        ("git/diff", {"base": ref}),
        ("git/diff", {"commit": ref}),
        ("git/log", {"ref": ref}),
        ("git/log", {"base": ref}),
        ("git/show", {"ref": ref, "path": "a"}),
    ):
        assert workspace.expect_error(method, **params).code == "INVALID_REQUEST"
    assert repo.get_status() == []


def test_a_huge_commit_message_is_truncated(workspace, repo):
    repo.git("commit", "-q", "--allow-empty", "-F", "-", input=b"Subject\n\n" + b"words\n" * 1_600_000)
    (commit,) = workspace.call("git/log")["commits"]
    assert (commit["subject"], commit["body"][:12], len(commit["body"])) == (
        "Subject",
        "words\nwords\n",
        10_000,
    )


@pytest.mark.parametrize("path", [None, "f1"])
def test_all_pages_equal_the_log_of_a_history_with_merges(workspace, repo, path):
    repo.commit({"start": ""})
    for number in range(6):
        repo.git("switch", "-qc", f"side{number}")
        repo.commit({"f1": str(number)})
        repo.git("switch", "-q", "main")
        repo.commit({"f2": str(number)})
        repo.git("merge", "-q", "--no-edit", f"side{number}")
    pages = workspace.iter_pages("git/log", limit=2, path=path)
    commit_ids = [commit["id"] for page in pages for commit in page["commits"]]
    assert commit_ids == repo.git("log", "--format=%H", "--", *filter(None, [path])).split()
