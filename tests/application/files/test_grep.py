import contextlib
import json
import os
import shutil

import psutil
import pytest

from tests.support.processes import UNPRIVILEGED_WRAPPER
from tests.support.repo import Repo
from tests.support.server import ServerError, wait_until


def grep_lines(workspace, query, **params):
    pages = workspace.iter_pages("file/grep", query=query, **params)
    return [f"{match['path']}:{match['line']}:{match['text']}" for page in pages for match in page["matches"]]


def grep_paths(workspace, query="needle", **params):
    return [line.split(":")[0] for line in grep_lines(workspace, query, **params)]


def iter_command_lines(processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            yield process.cmdline()


def test_a_match_has_its_position_and_ranges(workspace, repo):
    repo.write("a.txt", "one\n😀 Needle and needle\n")
    match = {
        "path": "a.txt",
        "line": 2,
        "text": "😀 Needle and needle",
        "cutBefore": False,
        "cutAfter": False,
    }
    assert workspace.call("file/grep", query="needle") == {
        "matches": [match | {"ranges": [[2, 8], [13, 19]]}],
        "nextCursor": None,
    }
    assert workspace.call("file/grep", query="needle", caseSensitive=True)["matches"][0]["ranges"] == [
        [13, 19]
    ]


def test_utf16_files_are_searched_as_text(workspace, repo):
    repo.write(".gitignore", "ignored\n")
    for name, codec in (("d/le", "utf-16-le"), ("be", "utf-16-be"), ("ignored", "utf-16-le")):
        repo.write(name, "\ufeffone\r\né needle\r\n".encode(codec))
    repo.write("plain", "needle\n")
    repo.write("binary", b"\0\n\xff\xfe" + "needle".encode("utf-16-le"))
    (repo / "link").symlink_to("be")
    expected = ["plain:1:needle", "be:2:é needle", "d/le:2:é needle"]
    assert (
        grep_lines(workspace, "needle") == grep_lines(workspace, "NEEDLE$", regex=True, limit=1) == expected
    )
    assert (
        grep_paths(workspace, path="d")
        == grep_paths(workspace, path="d/le")
        == grep_paths(workspace, glob="le")
        == ["d/le"]
    )


def test_which_files_are_searched(workspace, repo):
    repo.commit({"tracked": "needle", "build/tracked": "needle", "binary": b"needle\0"})
    repo.write(".gitignore", "build\n")
    for name in ("untracked", "build/ignored", ".git/inside"):
        repo.write(name, "needle")
    Repo(repo / "nested").write("file", "needle")
    os.mkfifo(repo / "pipe")
    assert (
        grep_paths(workspace)
        == grep_paths(workspace, limit=1)
        == ["nested/file", "tracked", "untracked", "build/tracked"]
    )


def test_no_link_is_followed(workspace, repo, tmp_path):
    repo.commit({"directory/secret": "", "ignored/secret": ""})
    repo.write(".gitignore", "ignored\n")
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/secret").write_text("needle")
    for name in ("directory", "ignored"):
        shutil.rmtree(repo / name)
        (repo / name).symlink_to(tmp_path / "outside")
    (repo / "file").symlink_to(tmp_path / "outside/secret")
    assert grep_paths(workspace) == grep_paths(workspace, glob="directory/*") == []
    for params in ({"path": "directory"}, {"glob": "../outside/*"}):
        assert workspace.expect_error("file/grep", query="needle", **params).code == "WORKSPACE_OUT_OF_SCOPE"


@pytest.mark.parametrize(
    "query", ["--help", "-O touch ran", "(", "a.*[", "\\E", "[\\E.^$*]", "--", ":(glob)"]
)
def test_a_query_is_plain_text(workspace, repo, query):
    repo.write("a", f"other\nx {query} y\n")
    assert grep_lines(workspace, query) == [f"a:2:x {query} y"]


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("*.py", ["a.py", "src/b.py", "src/deep/c.py"]),
        ("src/*.py", ["src/b.py"]),
        ("/a.*", ["a.py"]),
        ("deep/", ["src/deep/c.py", "src/deep/d.ts"]),
        ("*.{ts,md}", ["--x.md", "src/deep/d.ts"]),
        ("!src", ["--x.md", "a.py"]),
        (["*.py", "!deep"], ["a.py", "src/b.py"]),
        ("--x.md", ["--x.md"]),
        (":(top)a.py", []),
    ],
)
def test_globs(workspace, repo, glob, expected):
    repo.commit(dict.fromkeys(["--x.md", "a.py", "src/b.py", "src/deep/c.py", "src/deep/d.ts"], "needle"))
    assert grep_paths(workspace, glob=glob) == expected


def test_line_endings_bom_and_letter_case_do_not_change_the_result(start_server, repo):
    for name, content in {"bom": "\ufeffÉtat 12\n", "crlf": "État 12\r\n", "plain": "état 12"}.items():
        repo.write(name, content)
    repo.write("z-latin1", b"\xe9 tat 12\n")
    workspace = start_server(env={"LANG": "C", "LC_ALL": "C"}).open(repo)
    expected = ["bom:1:État 12", "crlf:1:État 12", "plain:1:état 12"]
    assert grep_lines(workspace, "état") == grep_lines(workspace, "^état [0-9]+$", regex=True) == expected
    assert grep_lines(workspace, " tat") == ["z-latin1:1:\ufffd tat 12"]


def test_the_users_settings_do_not_change_the_result_and_nothing_is_run(shared_server, repo, tmp_path):
    repo.commit({"sub/a.txt": "a.c\nabc\n", ".gitattributes": "* diff=x filter=x\n", "top": "a.c"})
    run = f"touch {tmp_path}/ran; cat"
    settings = {
        "grep.column": "true",
        "grep.fullName": "true",
        "grep.patternType": "perl",
        "color.ui": "always",
    }
    settings |= {"color.grep.match": "blue", "color.grep.filename": "red", "submodule.recurse": "true"}
    settings |= dict.fromkeys(["diff.x.textconv", "filter.x.clean", "core.fsmonitor", "core.pager"], run)
    for key, value in settings.items():
        repo.git("config", key, value)
    workspace = shared_server.open(repo / "sub", trusted=False)
    assert grep_lines(workspace, "a.c") == ["a.txt:1:a.c"]
    assert workspace.call("file/find", query="a")["matches"]
    assert not (tmp_path / "ran").exists()


def test_a_bad_query_is_explained(workspace):
    refusal = workspace.expect_error("file/grep", query="a(b", regex=True)
    assert refusal.code == "INVALID_REQUEST"
    assert "parenthes" in refusal.message and "ANYCRLF" not in refusal.message
    assert "one line" in workspace.expect_error("file/grep", query="a\nb").message
    assert "too many" in workspace.expect_error("file/grep", query="a", glob="{a,b}" * 100).message
    assert workspace.expect_error("file/grep", query="a", cursor="nonsense").code == "INVALID_REQUEST"


def test_a_long_line_is_truncated_around_its_match(workspace, repo):
    repo.write("min.js", "x" * 20_000_000 + "needle" + "y" * 1_000_000)
    [match] = workspace.call("file/grep", query="needle")["matches"]
    assert match["text"] == "x" * 60 + "needle" + "y" * 334
    assert (match["ranges"], match["cutBefore"], match["cutAfter"]) == ([[60, 66]], True, True)


def test_pages_give_every_line_once_and_fit_a_message(workspace, repo):
    names = ["a-b", "a.b", "a/b", "a0"]
    for name in names:
        repo.write(name, ("needle" + "\x01" * 300 + "\n") * 400)
    expected = [f"{name}:{line}" for name in names for line in range(1, 401)]
    for limit in (170, 10_000):
        assert [line.rpartition(":")[0] for line in grep_lines(workspace, "needle", limit=limit)] == expected


def test_no_git_outlives_a_cancelled_or_abandoned_search(server, repo):
    workspace, process = server.open(repo), psutil.Process(server.process.pid)
    repo.write("many", "needle\n" * 500_000)
    cursor = workspace.call("file/grep", query="needle")["nextCursor"]
    workspace.call("file/grep", query="needle", cursor=cursor)
    wait_until(lambda: not process.children())
    repo.write("slow", ("ab" * 1500 + "!\n") * 20_000)
    request = workspace.send("file/grep", query=r"(a|b)+\1{3}!", regex=True)
    wait_until(lambda: any("grep" in command for command in iter_command_lines(process.children())))
    server.cancel(request)
    with pytest.raises(ServerError, match="CANCELLED"):
        server.wait_for_result(request)
    assert not process.children()


def test_a_plain_directory_is_searched(shared_server, tmp_path):
    directory = tmp_path / "plain"
    directory.mkdir()
    for name, content in {"a": "needle", "b": "needle", ".gitignore": "b"}.items():
        (directory / name).write_text(content)
    assert grep_paths(shared_server.open(directory)) == ["a"]


def test_the_command_searches_the_current_directory(cli, repo):
    repo.commit({"top": "needle", "src/a.py": "a \x1b[2J Needle\n", "src/b.md": "needle"})
    assert cli("grep", "needle", "-g", "*.py", cwd=repo / "src").stdout == "a.py:1:a \\x1b[2J Needle\n"
    assert cli("grep", "-sE", "^ne+dle", "..", cwd=repo / "src").stdout == "b.md:1:needle\n../top:1:needle\n"
    assert len(json.loads(cli("grep", "needle", "--json").stdout)["matches"]) == 3
    assert cli("grep", "-i", "NEEDLE", "src/b.md").stdout == "src/b.md:1:needle\n"
    assert "FILE_NOT_FOUND" in cli("grep", "needle", "typo").stderr
    assert cli("grep", "--", "--absent").returncode == 1


def test_files_that_cannot_be_searched_are_named(start_server, repo):
    repo.commit({".gitignore": "ignored.bin\n", ".gitattributes": "*.lock binary\n", "gone": "needle"})
    (repo / "gone").unlink()
    files = {
        "src/no-bom.txt": "needle".encode("utf-16-le"),
        "utf32.txt": "\ufeffneedle".encode("utf-32-le"),
        "deps.lock": "needle",
        "latin.txt": "café".encode("latin-1"),
        "utf8.txt": "café",
        "utf16.txt": "needle".encode("utf-16"),
        "ignored.bin": b"\0",
        "empty": "",
        "blank": "\n",
    }
    for name, content in files.items():
        repo.write(name, content)
    repo.write("locked.txt", "needle", 0o000)
    (repo / "link").symlink_to("deps.lock")
    workspace = start_server(wrapper=UNPRIVILEGED_WRAPPER).open(repo)

    def list_skipped(**params):
        result = workspace.call("file/grepSkipped", **params)
        assert result["fileCount"] == len(result["files"])
        return {file["path"]: file["reason"] for file in result["files"]}

    expected = {"locked.txt": "unreadable"} | dict.fromkeys(
        ("deps.lock", "src/no-bom.txt", "utf32.txt"), "binary"
    )
    assert list_skipped() == expected
    assert list_skipped(nonAscii=True) == expected | {"latin.txt": "encoding"}
    assert list_skipped(path="src") == list_skipped(glob="no-*") == {"src/no-bom.txt": "binary"}


def test_the_command_names_skipped_files_when_nothing_matches(cli, repo):
    repo.write("wide.txt", "needle".encode("utf-16-le"))
    result = cli("grep", "needle")
    assert (result.returncode, result.stderr) == (1, "workbench: Not searched: wide.txt (binary).\n")
