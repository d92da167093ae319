import base64
import contextlib
import hashlib
import os
import resource
import shutil
import stat
import threading

import pytest

from tests.support.server import ServerError


def compute_sha256(data):
    return hashlib.sha256(data).hexdigest()


def save_file(workspace, path, content, **params):
    read_result = workspace.call("file/read", path=path, **params)["file"]
    return workspace.call(
        "file/write", path=path, content=content, expectedSha256=read_result["sha256"], **params
    )


def test_listing_order_and_fields(workspace, repo):
    repo.commit({".gitignore": "*.log\nbuild/\n", "b.txt": "12", "A.txt": "", "z/deep/er/f": "", "Y/f": ""})
    for name in ("x.log", "kept.log", "build/out", ":(magic"):
        repo.write(name, "")
    repo.git("add", "-f", "kept.log")
    (repo / "link").symlink_to("z")
    entries = {entry["path"]: entry for entry in workspace.call("file/list")["entries"]}
    assert list(entries) == [
        *("build", "build/out", "Y", "Y/f", "z", "z/deep"),
        *(".gitignore", ":(magic", "A.txt", "b.txt", "kept.log", "link", "x.log"),
    ]
    assert [path for path, entry in entries.items() if entry["ignored"]] == ["build", "build/out", "x.log"]
    assert [path for path, entry in entries.items() if entry["hidden"]] == [".gitignore"]
    sizes = [(entries[path]["kind"], entries[path]["size"]) for path in ("b.txt", "link", "z")]
    assert sizes == [("file", 2), ("symlink", None), ("directory", None)]


@pytest.mark.parametrize("limit", [1, 2, 7])
def test_listing_pages_are_contiguous(workspace, repo, limit):
    for name in ("a/b/c", "a/B/d", "a/e", "A/f", "a-b/g", "h"):
        repo.write(f"top/{name}", "")
    whole = workspace.call("file/list", path="top", depth=8)
    pages = list(workspace.iter_pages("file/list", path="top", depth=8, limit=limit))
    assert [entry for page in pages for entry in page["entries"]] == whole["entries"]
    assert [page["truncated"] for page in pages] == [True] * (len(pages) - 1) + [False]


def test_a_listing_of_long_names_fits_one_message(workspace, repo):
    directory = "/".join(["\x01" * 250] * 3)
    for number in range(400):
        repo.write(f"{directory}/{number}", "")
    assert sum(len(page["entries"]) for page in workspace.iter_pages("file/list", path=directory)) == 400


def test_a_listing_through_a_link_names_its_entries_as_asked_and_marks_ignored_ones(workspace, repo):
    for name in (".gitignore", "real/a.log", "real/b.txt", "real/c.log"):
        repo.write(name, "/real/*.log\n")
    (repo / "link").symlink_to("real")
    entries = [
        entry for page in workspace.iter_pages("file/list", path="link", limit=1) for entry in page["entries"]
    ]
    assert [(entry["path"], entry["ignored"]) for entry in entries] == [
        *(("link/a.log", True), ("link/b.txt", False), ("link/c.log", True))
    ]


@pytest.mark.parametrize("git_works", [True, False])
def test_a_listing_ends_although_its_names_overfill_the_pipes_to_and_from_git(workspace, repo, git_works):
    directory = "/".join(["x" * 250] * 3)
    for number in range(700):
        repo.write(f"{directory}/{number}", "")
    repo.write(".gitignore", "x*\n")
    if not git_works:
        repo.git("config", "include.path", "more")
        workspace.call("file/list")
        repo.write(".git/more", "[broken")
    assert [entry["ignored"] for entry in workspace.call("file/list", path=directory)["entries"]] == [
        git_works
    ] * 700


def test_files_work_outside_a_repository(shared_server, tmp_path):
    (tmp_path / "plain").mkdir()
    workspace = shared_server.open(tmp_path / "plain")
    workspace.undo(workspace.call("file/write", path="a/b", content="x", expectedSha256=None)["undoId"])
    assert workspace.call("file/list")["entries"] == []
    assert workspace.expect_error("git/status").code == "GIT_UNAVAILABLE"


@pytest.mark.parametrize(
    ("data", "lines"), [(b"", 0), (b"a", 1), (b"\xef\xbb\xbfa\r\nb\r\n", 3), (b"a\rb\x0c\xe2\x80\xa8", 1)]
)
def test_reads_and_writes_are_exact(workspace, repo, data, lines):
    repo.write("f", data)
    file = workspace.call("file/read", path="f")["file"]
    assert (file["content"].encode(), file["lineCount"], file["sha256"]) == (
        data,
        lines,
        compute_sha256(data),
    )
    assert save_file(workspace, "f", file["content"])["file"] == file
    assert (repo / "f").read_bytes() == data


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "shift_jis"])
def test_partial_reads_end_on_characters_and_are_contiguous(workspace, repo, encoding):
    repo.write("f", ("a\u65e5\u672c" * 9).encode(encoding))
    text, offset = "", 0
    while offset is not None:
        file = workspace.call("file/read", path="f", maxBytes=5, offset=offset, encoding=encoding)["file"]
        assert file["sha256"] is None
        text, offset = text + file["content"], file["nextOffset"]
    assert text.removeprefix("\ufeff") == "a\u65e5\u672c" * 9


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"a\0b", "NUL"), (b"caf\xe9\n", "not valid utf-8"), (b"a\xe2\x82", "not valid utf-8")],
)
def test_a_non_text_file_reports_the_cause_and_is_not_overwritten(workspace, repo, data, cause):
    repo.write("f", data)
    error = workspace.expect_error("file/read", path="f")
    assert error.code == "BINARY_FILE" and cause in error.message
    assert (
        workspace.expect_error("file/write", path="f", content="x", expectedSha256=compute_sha256(data)).code
        == "BINARY_FILE"
    )
    assert (
        base64.b64decode(workspace.call("file/read", path="f", encoding="base64")["file"]["content"]) == data
    )


def test_other_encodings_keep_their_bytes_or_are_refused(workspace, repo):
    repo.write("latin", b"caf\xe9\n")
    repo.write("big-endian", "\ufeffa".encode("utf-16-be"))
    # cp932 reads two byte pairs as this character, and writes only the other one.
    repo.write("lossy", b"\x87\x90")
    save_file(workspace, "latin", "th\u00e9\n", encoding="latin-1")
    save_file(workspace, "big-endian", "\ufeffb", encoding="utf-16")
    for path, text, encoding in (
        ("latin", "\u20ac", "latin-1"),
        ("lossy", "x", "cp932"),
        ("latin", "x", "zlib"),
    ):
        with pytest.raises(ServerError):
            save_file(workspace, path, text, encoding=encoding)
    assert [(repo / name).read_bytes() for name in ("latin", "big-endian", "lossy")] == [
        b"th\xe9\n",
        b"\xfe\xff\0b",
        b"\x87\x90",
    ]


def test_a_stale_revision_never_overwrites(workspace, repo):
    repo.write("f", "new")
    error = workspace.expect_error("file/write", path="f", content="x", expectedSha256=compute_sha256(b"old"))
    assert (error.code, error.details["expected"], error.details["actual"]) == (
        "FILE_CHANGED",
        compute_sha256(b"old"),
        compute_sha256(b"new"),
    )
    assert (
        workspace.expect_error("file/write", path="f", content="x", expectedSha256=None).code
        == "FILE_CHANGED"
    )
    assert (
        workspace.expect_error(
            "file/write", path="gone", content="x", expectedSha256=compute_sha256(b"")
        ).code
        == "FILE_CHANGED"
    )
    assert (
        workspace.expect_error(
            "file/write", path="f", content="\u00e9" * 70_000, expectedSha256=compute_sha256(b"new")
        ).code
        == "FILE_TOO_LARGE"
    )
    assert repo.read("f") == "new"


def test_mode_link_and_owner_stay(workspace, repo):
    script = repo.write("bin/run", "old", mode=0o750)
    (repo / "link").symlink_to("bin/run")
    if os.geteuid() == 0:
        os.chown(script, 1234, 5678)
    before = script.stat()
    save_file(workspace, "link", "new")
    after = script.stat()
    assert (repo.read("bin/run"), os.readlink(repo / "link")) == ("new", "bin/run")
    assert (stat.S_IMODE(after.st_mode), after.st_uid, after.st_gid) == (0o750, before.st_uid, before.st_gid)


@pytest.mark.parametrize(
    "path", ["../secret", "a/../../secret", "/etc/passwd", "out/secret", "leak", "out/new", "dangling"]
)
def test_nothing_outside_is_read_or_written_and_no_hash_leaks(workspace, repo, tmp_path, path):
    (tmp_path / "secret").write_text("secret")
    (repo / "out").symlink_to(tmp_path)
    (repo / "leak").symlink_to("../secret")
    (repo / "dangling").symlink_to("../new")
    for error in (
        workspace.expect_error("file/read", path=path),
        workspace.expect_error("file/list", path=path),
        workspace.expect_error("file/write", path=path, content="x", expectedSha256=compute_sha256(b"wrong")),
        workspace.expect_error("file/write", path=path, content="x", expectedSha256=None),
    ):
        assert error.code == "WORKSPACE_OUT_OF_SCOPE"
        assert error.details in (None, {"reason": "path_outside_workspace", "path": path})
    assert (tmp_path / "secret").read_text() == "secret" and not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    "path", [".git/hooks/pre-commit", ".GIT/x", "sub/.git", "./.git/x", "alias/x", ".g\u200cit/x"]
)
def test_nothing_is_written_under_git(workspace, repo, path):
    (repo / "alias").symlink_to(".git")
    assert (
        workspace.expect_error("file/write", path=path, content="x", expectedSha256=None).code
        == "WORKSPACE_OUT_OF_SCOPE"
    )


def test_a_link_swapped_in_is_not_followed(workspace, repo, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "f").write_text("secret\n")
    repo.commit({"d/f": "committed\n"})
    repo.write("d/f", "inside\n")
    stop = threading.Event()

    def swap_symlink():
        while not stop.wait(0.001):
            os.rename(repo / "d", tmp_path / "parked")
            # The server may recreate the directory while it is renamed.
            for step in (
                lambda: (repo / "d").symlink_to(outside),
                lambda: stop.wait(0.001),
                (repo / "d").unlink,
            ):
                with contextlib.suppress(OSError):
                    step()
            while (tmp_path / "parked").exists():
                shutil.rmtree(repo / "d", ignore_errors=True)
                with contextlib.suppress(OSError):
                    os.rename(tmp_path / "parked", repo / "d")

    swapper = threading.Thread(target=swap_symlink)
    swapper.start()
    read_result = []
    try:
        for number in range(80):
            for attempt in (
                lambda: workspace.call("file/read", path="d/f"),
                lambda: workspace.get_diff(path="d/f"),
                lambda: workspace.call("file/write", path=f"d/new{number}", content="x", expectedSha256=None),  # noqa: B023
                lambda: number % 10 or workspace.discard("d/f"),  # noqa: B023
            ):
                try:
                    read_result.append(attempt())
                except (ServerError, KeyError) as error:
                    read_result.append(error)
    finally:
        stop.set()
        swapper.join()
    assert "secret" not in str(read_result) and "INTERNAL_ERROR" not in str(read_result)
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"f": "secret\n"}


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("fifo", "INVALID_REQUEST"),
        ("loop", "INVALID_REQUEST"),
        ("directory", "INVALID_REQUEST"),
        ("x" * 300, "INVALID_REQUEST"),
        ("a\0b", "INVALID_REQUEST"),
        ("", "INVALID_REQUEST"),
        ("file/child", "FILE_NOT_FOUND"),
    ],
    ids=lambda value: value[:12],
)
def test_invalid_paths_get_typed_errors(workspace, repo, path, code):
    os.mkfifo(repo / "fifo")
    (repo / "loop").symlink_to("loop")
    repo.write("directory/f", "")
    repo.write("file", "whole")
    before = repo.take_snapshot()
    assert workspace.expect_error("file/read", path=path).code == code
    assert workspace.expect_error("file/write", path=path, content="x", expectedSha256=None).code in (
        code,
        "CONFLICT",
    )
    assert repo.take_snapshot() == before


def test_a_failed_write_leaves_the_old_content_intact(start_server, repo):
    workspace = start_server().open(repo)
    repo.write("f", "old")
    save_file(workspace, "f", "old")
    before = repo.take_snapshot()
    resource.prlimit(workspace.server.process.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
    for path, expected in (("f", compute_sha256(b"old")), ("new/directory/f", None)):
        assert workspace.expect_error(
            "file/write", path=path, content="x" * 120_000, expectedSha256=expected
        ).code in (
            "FILE_TOO_LARGE",
            "CONFLICT",
        )
    assert repo.take_snapshot() == before


def test_without_permission_the_old_content_is_intact(start_server, repo):
    # Root is subject to permissions once it has lost these capabilities.
    drop = (
        ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-chown,-fowner"]
        if os.geteuid() == 0
        else []
    )
    repo.commit({"read-only": "old\n", "locked/f": "old\n", "unreadable": "old\n", "other": "old\n"})
    for name in ("locked/f", "unreadable", "other"):
        repo.write(name, "new\n")
    for name, mode in (("read-only", 0o444), ("locked", 0o555), ("unreadable", 0)):
        (repo / name).chmod(mode)
    workspace = start_server(wrapper=drop).open(repo)
    assert workspace.expect_error("file/read", path="unreadable").code == "PERMISSION_DENIED"
    files = workspace.get_diff()
    assert "cannot be read" in files["unreadable"]["notes"][0] and files["other"]["hunks"]
    for attempt in (
        lambda: save_file(workspace, "read-only", "x"),
        lambda: save_file(workspace, "locked/f", "x"),
        lambda: workspace.discard("locked/f"),
        lambda: workspace.discard("unreadable"),
    ):
        with pytest.raises(ServerError, match="PERMISSION_DENIED"):
            attempt()
    assert (repo.read("read-only"), repo.read("locked/f")) == ("old\n", "new\n")
    assert workspace.call("undo/list")["entries"] == []
    (repo / "locked").chmod(0o755)
