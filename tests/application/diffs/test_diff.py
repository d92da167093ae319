import os
import threading

import psutil
import pytest

from tests.support.patches import apply_hunks, list_changed_lines, make_numbered_lines
from tests.support.repo import Repo


def test_three_scopes(workspace, repo):
    repo.commit({"a": "head\n", "gone": "x\n", "old": make_numbered_lines(9)})
    repo.write("a", "staged\n")
    repo.git("add", "a")
    repo.git("mv", "old", "new")
    repo.write("a", "disk\n")
    repo.write("untracked", "u\n")
    (repo / "gone").unlink()
    assert workspace.get_status() == {"a": "MM", "gone": " D", "new": "R ", "untracked": "??"}

    def summarize_diff(scope):
        return {
            path: (file["status"], file["originalPath"], list_changed_lines(file))
            for path, file in workspace.get_diff(scope=scope).items()
        }

    on_disk = {"gone": ("deleted", None, ["-x"]), "untracked": ("untracked", None, ["+u"])}
    renamed = {"new": ("renamed", "old", [])}
    assert summarize_diff("all") == {"a": ("modified", None, ["-head", "+disk"]), **on_disk, **renamed}
    assert summarize_diff("staged") == {"a": ("modified", None, ["-head", "+staged"]), **renamed}
    assert summarize_diff("working") == {"a": ("modified", None, ["-staged", "+disk"]), **on_disk}
    assert len({workspace.get_revision("a", scope) for scope in ("all", "staged", "working")}) == 3
    assert (
        workspace.get_diff(path="new")
        == workspace.get_diff(path="old")
        == {"new": workspace.get_diff()["new"]}
    )
    assert workspace.get_diff(paths=[]) == workspace.get_status(paths=[]) == {}


def test_a_project_in_a_subdirectory_sees_only_its_own_files(shared_server, repo):
    repo.commit(
        {"README": "top\n", "pkg/README": "pkg\n", "pkg2/README": "2\n", "moved": make_numbered_lines(5)}
    )
    for name in ("README", "pkg/README", "pkg2/README"):
        repo.write(name, "changed\n")
    repo.git("mv", "moved", "pkg/moved")
    workspace = shared_server.open(repo / "pkg")
    assert workspace.get_status() == {"README": " M", "moved": "A "}
    assert list_changed_lines(workspace.get_diff()["README"]) == ["-pkg", "+changed"]
    workspace.discard("README")
    assert [repo.read(name) for name in ("README", "pkg/README")] == ["changed\n", "pkg\n"]


def test_lines_split_on_lf_only_and_text_stays_text(workspace, repo):
    lines = [
        "a\x0cb",
        "c\u2028d",
        "e\rf",
        "Binary files a/x and b/x differ",
        "diff --git a/y b/y",
        "@@ -1 +1 @@",
        "++ x",
        "\\ z",
    ]
    repo.commit({"f": "-- old\n"})
    repo.write("f", "\n".join(lines) + "\n")
    file = workspace.get_diff()["f"]
    assert list_changed_lines(file) == ["--- old", *("+" + line for line in lines)]
    assert (file["binary"], file["additions"], file["deletions"]) == (False, len(lines), 1)


def test_the_diff_says_what_changed_when_the_text_does_not(workspace, repo):
    (repo / "link").symlink_to("one")
    repo.commit({"ends": "a\nb\n", "mode": "m\n", "latin": b"caf\xe9\n", "binary": b"\0a", "type": "t\n"})
    repo.write("ends", "a\r\nb\r\n")
    (repo / "mode").chmod(0o755)
    repo.write("latin", b"caf\xe8\n")
    repo.write("binary", b"\0b")
    for name in ("link", "type"):
        (repo / name).unlink()
        (repo / name).symlink_to("two")
    files = workspace.get_diff()
    assert files["ends"]["notes"] == ["Only the line ends changed, from LF to CRLF."]
    assert apply_hunks(b"a\nb\n", files["ends"]["hunks"]) == b"a\r\nb\r\n"
    assert (files["mode"]["oldMode"], files["mode"]["newMode"], files["mode"]["hunks"]) == (
        "100644",
        "100755",
        [],
    )
    assert list_changed_lines(files["link"]) == ["-one", "+two"]
    assert (
        list_changed_lines(files["latin"]) == ["-caf\\xe9", "+caf\\xe8"]
        and "not UTF-8" in files["latin"]["notes"][0]
    )
    assert (files["binary"]["binary"], files["binary"]["hunks"]) == (True, [])
    assert (files["type"]["status"], list_changed_lines(files["type"])) == ("type_changed", ["-t", "+two"])


@pytest.mark.parametrize(
    "setting",
    [
        "diff.noprefix=true",
        "diff.mnemonicPrefix=true",
        "diff.suppressBlankEmpty=true",
        "diff.context=0",
        "diff.renames=false",
        "diff.relative=true",
        "diff.external=echo",
        "diff.upper.textconv=tr a-z A-Z <",
        "color.ui=always",
        "core.autocrlf=true",
        "core.autocrlf=input",
        "core.bigFileThreshold=1",
        "core.quotepath=false",
        "core.splitIndex=true",
        "core.untrackedCache=true",
        "index.version=4",
        "status.showUntrackedFiles=no",
        "status.renames=false",
        "status.short=true",
        "status.showStash=true",
    ],
)
def test_settings_do_not_change_the_result(workspace, repo, setting):
    repo.commit(
        {".gitattributes": "* diff=upper\n", 'd/\u00e9 "x"': "a\n\nb\n\nc\n", "old": make_numbered_lines(9)}
    )
    repo.write('d/\u00e9 "x"', "a\n\nB\n\nc\n")
    repo.write("d/new", "n\n")
    repo.git("mv", "old", "moved")
    expected = workspace.get_status(), workspace.get_diff(), workspace.get_diff(scope="staged")
    repo.git("config", *setting.split("=", 1))
    assert (workspace.get_status(), workspace.get_diff(), workspace.get_diff(scope="staged")) == expected


def test_a_sha256_repository(shared_server, tmp_path):
    repo = Repo(tmp_path / "sha256", "--object-format=sha256")
    repo.commit({"a": "1\n"})
    repo.write("a", "2\n")
    repo.git("add", "a")
    workspace = shared_server.open(repo)
    assert (
        list_changed_lines(workspace.get_diff()["a"])
        == list_changed_lines(workspace.get_diff(scope="staged")["a"])
        == ["-1", "+2"]
    )
    workspace.discard("a")
    assert repo.get_status() == []


def test_a_sparse_checkout_shows_no_false_deletion(workspace, repo):
    repo.commit({"in/a": "1\n", "out/b": "1\n"})
    repo.commit({"out/b": "2\n"})
    repo.git("reset", "--soft", "HEAD~")
    repo.git("sparse-checkout", "set", "in")
    assert {path: list_changed_lines(file) for path, file in workspace.get_diff().items()} == {
        "out/b": ["-1", "+2"]
    }


def test_reading_never_touches_the_index_and_works_while_it_is_locked(workspace, repo):
    repo.commit({"a": "1\n", "touched": "1\n"})
    repo.write("a", "2\n")
    os.utime(repo / "touched", (1, 1))
    git_directory = (repo / ".git").stat().st_mtime_ns
    assert (
        list(workspace.get_diff()) == list(workspace.get_status()) == ["a"]
        and workspace.call("file/list")
        and not workspace.get_diff(scope="staged")
    )
    assert (repo / ".git").stat().st_mtime_ns == git_directory
    repo.write(".git/index.lock", "")
    assert list(workspace.get_diff()) == ["a"]


def test_many_untracked_files_are_paged_and_never_silently_truncated(workspace, repo):
    names = sorted(f"generated/file-{number}.txt" for number in range(5000))
    for name in names:
        repo.write(name, "x\n")
    error = workspace.expect_error("git/diff")
    assert error.code == "RESPONSE_TOO_LARGE" and "limit" in error.message
    pages = list(workspace.iter_pages("git/diff", limit=10_000))
    assert [file["path"] for page in pages for file in page["files"]] == names
    assert max(len(page["files"]) for page in pages) == 500
    assert [
        entry["path"]
        for page in workspace.iter_pages("git/status", limit=1500)
        for entry in page["status"]["entries"]
    ] == names


@pytest.mark.parametrize("against_a_base", [False, True])
def test_a_deletion_shows_beside_a_similar_file_that_left_the_index_and_is_to_be_added(
    workspace, repo, against_a_base
):
    base = repo.commit({"gone": make_numbered_lines(20), "like": make_numbered_lines(21)})
    repo.git("rm", "-q", "--cached", "like")
    if against_a_base:
        repo.git("commit", "-qm", "Untrack")
    repo.git("add", "-N", repo.write("like", make_numbered_lines(22)))
    (repo / "gone").unlink()
    files = workspace.get_diff(**{"base": base} if against_a_base else {})
    assert {path: (file["status"], file["additions"], file["deletions"]) for path, file in files.items()} == {
        "gone": ("deleted", 0, 20),
        "like": ("modified", 1, 0),
    }
    if not against_a_base:
        workspace.call("git/discard", path="gone", expectedRevision=files["gone"]["revision"])
        assert (repo.read("gone"), repo.read("like")) == (make_numbered_lines(20), make_numbered_lines(22))


@pytest.mark.parametrize(
    "new", [make_numbered_lines(20_000), ("\x01" * 3000 + "\n") * 200], ids=["lines", "escapes"]
)
def test_a_long_file_continues_under_one_revision(workspace, repo, start_server, new):
    old = make_numbered_lines(9000).replace("0\n", "\n")
    repo.commit({"a": "1\n", "lock": old, "z": "1\n"})
    for name, content in (("a", "2\n"), ("lock", new), ("z", "2\n")):
        repo.write(name, content)
    pages = list(workspace.iter_pages("git/diff", limit=500))
    parts = [file for page in pages for file in page["files"] if file["path"] == "lock"]
    assert len({part["revision"] for part in parts}) == 1
    assert [part["continues"] for part in parts] == [True] * (len(parts) - 1) + [False]
    assert apply_hunks(old.encode(), [hunk for part in parts for hunk in part["hunks"]]) == new.encode()
    for page in pages:
        lines = [line for file in page["files"] for hunk in file["hunks"] for line in hunk["lines"]]
        assert len(lines) <= 4000 and sum(len(line["text"].encode()) for line in lines) <= 256 * 1024
    assert pages[-1]["files"][-1]["path"] == "z"
    # A cursor is valid on another server, which has nothing cached.
    assert start_server().open(repo).call("git/diff", limit=500, cursor=pages[1]["nextCursor"]) == pages[2]


@pytest.mark.parametrize("scope", ["working", "staged"])
def test_files_compared_ahead_of_their_page_come_once_and_as_they_are_at_request_time(workspace, repo, scope):
    contents = {f"f{number:03}": make_numbered_lines(1 + number % 7 * 60) for number in range(120)}
    repo.commit(dict.fromkeys(contents, "old\n"))

    def write_files(names):
        for name in names:
            repo.write(name, contents[name])
        if scope == "staged":
            repo.git("add", "-A")

    write_files(contents)
    files = []
    for page in workspace.iter_pages("git/diff", scope=scope, limit=500):
        if not files:
            following = f"f{len(page['files']) + 1:03}"
            contents[following] = "edited meanwhile\n"
            write_files([following])
        files += page["files"]
    shown = [(file["path"], apply_hunks(b"old\n", file["hunks"]).decode()) for file in files]
    assert shown == list(contents.items())


def test_only_a_file_that_changes_between_its_own_pages_is_an_error(workspace, repo):
    repo.write("a", make_numbered_lines(5000))
    repo.write("b", "1\n")
    cursor = workspace.call("git/diff", limit=500)["nextCursor"]
    repo.write("b", "2\n")
    assert list_changed_lines(workspace.call("git/diff", limit=500, cursor=cursor)["files"][-1]) == ["+2"]
    cursor = workspace.call("git/diff", limit=500)["nextCursor"]
    repo.write("a", make_numbered_lines(5001))
    assert workspace.expect_error("git/diff", limit=500, cursor=cursor).code == "FILE_CHANGED"
    assert workspace.expect_error("git/diff", limit=500, cursor="nonsense").code == "INVALID_REQUEST"


def test_paging_ends_while_an_agent_writes(workspace, repo):
    names = [f"d/{number:03}" for number in range(60)]
    repo.commit(dict.fromkeys(names, "old\n"))
    for name in names:
        repo.write(name, "new\n")
    stop = threading.Event()

    def write_continuously():
        while not stop.wait(0.001):
            for name in names[::7]:
                repo.write(name, os.urandom(4).hex() + "\n")
            repo.write("d/030-scratch", "x\n").unlink()

    writer = threading.Thread(target=write_continuously)
    writer.start()
    try:
        paths = [file["path"] for page in workspace.iter_pages("git/diff", limit=5) for file in page["files"]]
    finally:
        stop.set()
        writer.join()
    assert [path for path in paths if "scratch" not in path] == names


def test_one_large_file_hides_no_other(server, repo):
    repo.commit({"rewritten": "old\n", "slightly": make_numbered_lines(1_000_000)})
    with (repo / "huge").open("wb") as file:
        file.write(b"text\n" * 2000)
        file.truncate(2 << 30)
    repo.write("line", "x" * 1_000_000 + "\n")
    repo.write("rewritten", make_numbered_lines(1_000_000))
    repo.write("slightly", make_numbered_lines(1_000_001))
    repo.write("zebra", "small\n")
    workspace = server.open(repo)
    files = {
        file["path"]: file for page in workspace.iter_pages("git/diff", limit=500) for file in page["files"]
    }
    assert [path for path, file in files.items() if file["tooLarge"]] == ["huge", "rewritten"]
    assert files["huge"]["hunks"] == files["rewritten"]["hunks"] == []
    (cut,) = files["line"]["hunks"][0]["lines"]
    assert cut["cut"] and 200_000 < len(cut["text"]) <= 256 * 1024
    assert (list_changed_lines(files["slightly"]), list_changed_lines(files["zebra"])) == (
        ["+line 1000001"],
        ["+small"],
    )
    assert psutil.Process(server.process.pid).memory_info().rss < 150_000_000
    error = workspace.expect_error("git/discard", path="huge", expectedRevision=files["huge"]["revision"])
    assert (error.code, error.details["forceable"]) == ("FILE_TOO_LARGE", True) and (repo / "huge").exists()
    undo_id = workspace.call(
        "git/discard", path="huge", expectedRevision=files["huge"]["revision"], force=True
    )["undoId"]
    assert workspace.call("undo/list")["entries"][0]["notKept"] == ["huge"] and not (repo / "huge").exists()
    assert workspace.expect_error("undo/apply", undoId=undo_id).code == "FILE_TOO_LARGE"


def test_a_files_hunks_do_not_depend_on_deleted_attributes_sharing_its_page(workspace, repo):
    repo.commit({".gitattributes": "* text eol=crlf\n", "a": make_numbered_lines(20)})
    (repo / ".gitattributes").unlink()
    repo.write("a", make_numbered_lines(21).replace("\n", "\r\n"))
    assert workspace.get_diff()["a"] == workspace.get_diff(paths=["a", "b"])["a"]


AFTER_A_STATUS = {
    "edited again": lambda repo: repo.write("a", "4\n"),
    "put back": lambda repo: repo.write("a", "2\n"),
    "put back as staged": lambda repo: repo.write("b", "staged\n"),
    "put back as committed": lambda repo: repo.write("b", "2\n"),
    "deleted": lambda repo: (repo / "a").unlink(),
    "made executable": lambda repo: (repo / "a").chmod(0o755),
    "made a link": lambda repo: ((repo / "a").unlink(), (repo / "a").symlink_to("b")),
    "made a directory": lambda repo: ((repo / "a").unlink(), repo.write("a/inner", "5\n")),
    "staged": lambda repo: repo.git("add", "a"),
    "untracked": lambda repo: repo.git("rm", "-q", "--cached", "a"),
    "assumed unchanged": lambda repo: repo.git("update-index", "--assume-unchanged", "a"),
    "HEAD moved": lambda repo: repo.git("update-ref", "HEAD", "HEAD~"),
}


@pytest.mark.parametrize("event", AFTER_A_STATUS)
@pytest.mark.parametrize("scope", ["all", "working"])
def test_the_diff_of_named_files_is_never_an_earlier_status(workspace, repo, event, scope):
    repo.commit({"a": "1\n", "b": "1\n"})
    repo.commit({"a": "2\n", "b": "2\n"})
    repo.write("b", "staged\n")
    repo.git("add", "b")
    repo.write("a", "3\n")
    repo.write("b", "3\n")
    assert workspace.get_status() == {"a": " M", "b": "MM"}
    AFTER_A_STATUS[event](repo)
    assert workspace.get_diff(paths=["a", "b"], scope=scope) == workspace.get_diff(scope=scope)


@pytest.mark.parametrize(
    "event", ["edited again", "put back", "deleted", "made executable", "made a directory"]
)
def test_a_later_page_shows_a_file_as_it_is_at_request_time(workspace, repo, event):
    repo.commit({"0": "2\n", "a": "2\n", "b": "2\n"})
    for name in "0ab":
        repo.write(name, "3\n")
    cursor = workspace.call("git/diff", limit=1)["nextCursor"]
    AFTER_A_STATUS[event](repo)
    assert (
        workspace.call("git/diff", limit=9, cursor=cursor)["files"] == workspace.call("git/diff")["files"][1:]
    )
