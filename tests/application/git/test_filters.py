"""Files whose blob is not their content on disk, with the real git-lfs, nbstripout and git-crypt."""

import base64
import json
import os
import subprocess

import pytest

from tests.support.patches import list_changed_lines, make_numbered_lines
from tests.support.repo import clean_environment

ORIGINAL = make_numbered_lines(300)
EDITED = ORIGINAL.replace("line 3\n", "third\n").replace("line 200\n", "late\n")
LATE_EDIT_ONLY = ORIGINAL.replace("line 200\n", "late\n")


def run_tool(repo, *command):
    subprocess.run(command, cwd=repo.path, env=clean_environment(os.devnull), check=True, capture_output=True)


@pytest.fixture
def lfs(repo, find_tool):
    run_tool(repo, find_tool("git-lfs"), "install", "--local")


@pytest.fixture
def nbstripout(repo, find_tool):
    run_tool(repo, find_tool("nbstripout"), "--install")


@pytest.fixture
def git_crypt(repo, find_tool):
    run_tool(repo, find_tool("git-crypt"), "init")
    repo.commit({".gitattributes": "secret* filter=git-crypt diff=git-crypt\n"})


def track_in_lfs(repo):
    repo.write(".gitattributes", "*.csv filter=lfs diff=lfs merge=lfs -text\n")
    repo.git("add", ".gitattributes")
    repo.git("commit", "-m", "Track", ".gitattributes")


def make_notebook(*sources, output="result"):
    cells = [
        {
            "cell_type": "code",
            "execution_count": index + 1,
            "id": f"cell-{index}",
            "metadata": {},
            "outputs": [{"name": "stdout", "output_type": "stream", "text": [f"{output} {index}\n"]}],
            "source": [source],
        }
        for index, source in enumerate(sources)
    ]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}, indent=1) + "\n"


def apply_change(workspace, action, path, **params):
    scope = {"stage": "working", "unstage": "staged", "discard": "all"}[action]
    return workspace.call(
        f"git/{action}", path=path, expectedRevision=workspace.get_revision(path, scope), **params
    )["undoId"]


def expect_change_error(workspace, repo, action, path, **params):
    """Return the error of a change, after checking that it changed nothing."""
    scope = {"stage": "working", "unstage": "staged", "discard": "all"}[action]
    before = repo.take_snapshot()
    error = workspace.expect_error(
        f"git/{action}", path=path, expectedRevision=workspace.get_revision(path, scope), **params
    )
    assert repo.take_snapshot() == before
    return error


def find_line(file, text):
    return next(line for hunk in file["hunks"] for line in hunk["lines"] if text in line["text"])


def test_cli_refuses_to_discard_a_line_of_an_lfs_pointer(cli, repo, lfs):
    track_in_lfs(repo)
    repo.commit({"d.csv": ORIGINAL})
    repo.write("d.csv", EDITED + "more\n")
    cli("trust")
    result = cli("discard", "d.csv", "--added", "3")
    assert result.returncode != 0 and "filter lfs" in result.stderr
    assert repo.read("d.csv") == EDITED + "more\n"
    assert "#0" not in cli("diff").stdout
    assert cli("show", "d.csv").stdout == ORIGINAL


@pytest.mark.parametrize("content", ["short\n", EDITED * 40], ids=["shorter", "longer"])
def test_lfs_file_changes_only_as_a_whole(workspace, repo, lfs, content):
    track_in_lfs(repo)
    repo.commit({"d.csv": ORIGINAL})
    repo.write("d.csv", content)
    file = workspace.get_diff()["d.csv"]
    assert file["hunkScopes"] == [] and "pointer" in file["notes"][0]
    assert (
        "as a whole" in expect_change_error(workspace, repo, "stage", "d.csv", lines=[{"newLine": 2}]).message
    )
    apply_change(workspace, "stage", "d.csv")
    assert (
        "as a whole"
        in expect_change_error(workspace, repo, "unstage", "d.csv", lines=[{"oldLine": 2}]).message
    )
    undo_id = workspace.discard("d.csv")
    assert (repo.read("d.csv"), repo.get_status()) == (ORIGINAL, [])
    workspace.undo(undo_id)
    assert repo.read("d.csv") == content


def test_discard_of_a_file_committed_before_lfs_is_not_reported_as_success(cli, repo, lfs):
    repo.commit({"d.csv": ORIGINAL})
    track_in_lfs(repo)
    repo.write("d.csv", EDITED)
    cli("trust")
    result = cli("discard", "d.csv")
    assert result.returncode != 0 and "would still be modified" in result.stderr
    assert "--overwrite" in result.stderr and repo.read("d.csv") == EDITED
    result = cli("discard", "d.csv", "--overwrite")
    assert repo.read("d.csv") == ORIGINAL and "still lists d.csv" in result.stderr
    assert cli("stage", "d.csv").returncode == 0 and repo.get_status() == ["M  d.csv"]


@pytest.mark.parametrize(("attribute", "content"), [("text", "a\r\nb\r\n"), ("ident", "$Id: 1 $\n")])
def test_discard_is_refused_for_a_blob_that_git_would_renormalize(workspace, repo, attribute, content):
    repo.commit({"f": content})
    repo.write(".git/info/attributes", f"f {attribute}\n")
    repo.write("f", content + "more\n")
    assert expect_change_error(workspace, repo, "discard", "f").details["overwritable"]


@pytest.mark.parametrize("is_staged", [False, True])
def test_discarding_a_notebook_hunk_keeps_the_outputs(workspace, repo, nbstripout, is_staged):
    repo.commit({"n.ipynb": make_notebook("a = 1", "b = 1", "c = 1")})
    repo.write("n.ipynb", make_notebook("a = 2", "b = 1", "c = 2", output="rerun"))
    if is_staged:
        repo.git("add", "n.ipynb")
    before = repo.take_snapshot()
    undo_id = workspace.discard("n.ipynb", hunks=[0])
    assert repo.read("n.ipynb") == make_notebook("a = 1", "b = 1", "c = 2", output="rerun")
    assert repo.get_status() == ["M  n.ipynb" if is_staged else " M n.ipynb"]
    workspace.undo(undo_id)
    assert repo.take_snapshot() == before


@pytest.mark.parametrize("path", ["n.ipynb", "renamed.ipynb"])
def test_discarding_a_whole_notebook_keeps_the_outputs(workspace, repo, nbstripout, path):
    repo.commit({"n.ipynb": make_notebook("a = 1", "b = 1")})
    if path != "n.ipynb":
        repo.git("mv", "n.ipynb", path)
    repo.write(path, make_notebook("a = 2", "b = 1", output="rerun"))
    workspace.discard(path)
    assert (repo.read("n.ipynb"), repo.get_status()) == (make_notebook("a = 1", "b = 1", output="rerun"), [])


def test_discard_that_would_remove_outputs_needs_overwrite(workspace, repo, nbstripout):
    repo.commit({"n.ipynb": make_notebook("a = 1")})
    repo.write("n.ipynb", make_notebook("a = 1", "b = 1"))
    assert "filter nbstripout" in expect_change_error(workspace, repo, "discard", "n.ipynb").message
    assert not expect_change_error(workspace, repo, "discard", "n.ipynb", hunks=[0], overwrite=True).details[
        "overwritable"
    ]
    undo_id = workspace.discard("n.ipynb", overwrite=True)
    assert "result" not in repo.read("n.ipynb") and repo.get_status() == []
    workspace.undo(undo_id)
    assert repo.read("n.ipynb") == make_notebook("a = 1", "b = 1")


def test_change_of_outputs_alone_names_the_filter(workspace, repo, nbstripout):
    repo.commit({"n.ipynb": make_notebook("a = 1")})
    repo.write("n.ipynb", make_notebook("a = 1", output="another result"))
    [note] = workspace.get_diff()["n.ipynb"]["notes"]
    assert "filter nbstripout" in note and "line ends" not in note
    assert "differs only in" in expect_change_error(workspace, repo, "discard", "n.ipynb").message
    apply_change(workspace, "stage", "n.ipynb")
    assert (repo.read("n.ipynb"), workspace.get_status()) == (
        make_notebook("a = 1", output="another result"),
        {},
    )


def test_notebook_hunks_are_staged_unless_the_result_is_invalid(workspace, repo, nbstripout):
    repo.commit({"n.ipynb": make_notebook("a = 1", "b = 1", "c = 1")})
    repo.write("n.ipynb", make_notebook("a = 2", "b = 1", "c = 2"))
    added = {"newLine": find_line(workspace.get_diff()["n.ipynb"], "a = 2")["newLine"]}
    assert "not be valid" in expect_change_error(workspace, repo, "stage", "n.ipynb", lines=[added]).message
    apply_change(workspace, "stage", "n.ipynb", hunks=[1])
    assert list_changed_lines(workspace.get_diff(scope="staged")["n.ipynb"]) == [
        '-    "c = 1"',
        '+    "c = 2"',
    ]
    apply_change(workspace, "unstage", "n.ipynb", hunks=[0])
    assert workspace.get_status() == {"n.ipynb": " M"}


def test_comment_on_a_notebook_has_the_diff_line_and_exports_the_disk_line(workspace, repo, nbstripout):
    repo.commit({"n.ipynb": make_notebook("a = 1", "b = 1")})
    repo.write("n.ipynb", make_notebook("a = 1", "b = 2"))
    line, objects = find_line(workspace.get_diff()["n.ipynb"], "b = 2"), repo.git("count-objects")
    workspace.call("comment/add", path="n.ipynb", line=line["newLine"], lineText=line["text"], body="Why?")
    [comment] = workspace.call("comment/list")["comments"]
    assert (comment["line"], comment["outdated"]) == (line["newLine"], False)
    disk_line = repo.read("n.ipynb").splitlines().index(line["text"]) + 1
    assert (
        disk_line != line["newLine"]
        and f"n.ipynb:{disk_line}`" in workspace.call("review/export")["markdown"]
    )
    assert repo.git("count-objects") == objects


def test_notebook_with_conflict_markers_does_not_fail_the_diff(workspace, repo, nbstripout):
    repo.commit({"n.ipynb": make_notebook("base"), "a": "1\n", "z": "1\n"})
    repo.git("switch", "-c", "other")
    repo.commit({"n.ipynb": make_notebook("theirs")})
    repo.git("switch", "main")
    repo.commit({"n.ipynb": make_notebook("ours")})
    repo.git("merge", "other", check=False)
    repo.write("a", "2\n")
    repo.write("z", "2\n")
    files = workspace.get_diff()
    assert list_changed_lines(files["a"]) == list_changed_lines(files["z"]) == ["-1", "+2"]
    assert "nbstripout failed" in files["n.ipynb"]["notes"][-1]
    assert "+<<<<<<< HEAD" in list_changed_lines(files["n.ipynb"])
    workspace.call(
        "git/resolve", path="n.ipynb", expectedRevision=files["n.ipynb"]["revision"], side="theirs"
    )
    assert "theirs" in repo.read("n.ipynb") and workspace.get_status()["n.ipynb"] == "M "


def test_notebook_that_its_filter_rejects_is_listed_and_discarded(workspace, repo, nbstripout):
    repo.commit({"n.ipynb": make_notebook("a = 1")})
    # With an unchanged size, `git status` has to run the filter.
    repo.write("n.ipynb", "?" + repo.read("n.ipynb")[1:])
    assert workspace.get_status() == {"n.ipynb": " M"}
    workspace.discard("n.ipynb")
    assert repo.get_status() == []


def test_git_crypt_file_is_shown_as_read_only_text(workspace, repo, git_crypt):
    repo.git("config", "diff.git-crypt.cachetextconv", "true")
    repo.commit({"secret": ORIGINAL, "secret.bin": b"\0one"})
    repo.write("secret", EDITED)
    repo.write("secret.bin", b"\0two")
    # git-crypt's own textconv command prints nothing for a file this short.
    repo.write("secret.new", "new\n")
    expected = ["-line 3", "+third", "-line 200", "+late"]
    files = workspace.get_diff()
    file = files["secret"]
    assert (file["binary"], list_changed_lines(file), file["hunkScopes"]) == (False, expected, [])
    assert "git-crypt" in file["notes"][0] and "read-only" in file["notes"][0]
    assert files["secret.bin"]["binary"] and list_changed_lines(files["secret.new"]) == ["+new"]
    for action in ("stage", "discard"):
        assert "read-only" in expect_change_error(workspace, repo, action, "secret", hunks=[0]).message
    assert workspace.call("git/show", path="secret", blob=file["oldBlob"])["file"]["content"] == ORIGINAL
    for side, text in (("old", "line 3"), ("new", "third")):
        assert (
            workspace.call("comment/add", path="secret", side=side, line=3, body="?")["comment"]["lineText"]
            == text
        )
    apply_change(workspace, "stage", "secret")
    assert "GITCRYPT" in repo.git("cat-file", "blob", ":secret")
    assert list_changed_lines(workspace.get_diff(scope="staged")["secret"]) == expected
    workspace.discard("secret")
    assert repo.read("secret") == ORIGINAL
    assert list_changed_lines(workspace.get_diff(commit="HEAD")["secret"])[0] == "+line 1"
    assert repo.git("for-each-ref", "refs/notes") == ""


def test_untrusted_project_runs_no_filter_and_its_diff_authorizes_no_change(server, repo, tmp_path):
    repo.commit({".gitattributes": "f filter=x diff=x\n", "f": b"\0\n"})
    marker = tmp_path / "ran"
    for key in ("filter.x.clean", "filter.x.smudge", "diff.x.textconv"):
        repo.git("config", key, f"touch {marker}; cat")
    repo.write("f", "text\n")
    workspace = server.open(repo, trusted=False)
    file = workspace.get_diff()["f"]
    assert (file["skippedFilter"], file["binary"], file["hunkScopes"]) == ("x", True, [])
    for source in ({}, {"blob": file["oldBlob"]}):
        shown = workspace.call("git/show", path="f", encoding="base64", **source)["file"]["content"]
        assert base64.b64decode(shown) == b"\0\n"
    for side in ("old", "new"):
        workspace.call("comment/add", path="f", side=side, line=1, body="?")
    assert not marker.exists()
    workspace = server.open(repo)
    assert (
        workspace.expect_error("git/discard", path="f", expectedRevision=file["revision"]).code
        == "FILE_CHANGED"
    )


def test_reversible_filter_allows_partial_changes_from_a_subdirectory(server, repo):
    repo.write("rot13.sh", "tr a-z n-za-m\n")
    for key in ("clean", "smudge"):
        repo.git("config", f"filter.rot.{key}", "sh ./rot13.sh")
    repo.commit({".gitattributes": "f filter=rot\n", "pkg/f": ORIGINAL})
    workspace = server.open(repo / "pkg")
    repo.write("pkg/f", EDITED)
    # A file with a future mtime counts as touched while git read it, and is compared from a copy.
    os.utime(repo / "pkg/f", (2**32, 2**32))
    assert list_changed_lines(workspace.get_diff()["f"])[:2] == ["-yvar 3", "+guveq"]
    apply_change(workspace, "stage", "f", hunks=[1])
    workspace.discard("f", "working", hunks=[0])
    assert (repo.read("pkg/f"), repo.get_status()) == (LATE_EDIT_ONLY, ["M  pkg/f"])


def test_hunk_next_to_an_expanded_ident_is_discarded(workspace, repo):
    repo.commit({".gitattributes": "f ident\n", "f": "$Id$\nold\n" + ORIGINAL})
    repo.write("f", "$Id: 1 $\nnew\n" + LATE_EDIT_ONLY)
    workspace.discard("f", hunks=[0])
    assert repo.read("f").partition("\n")[2] == "old\n" + LATE_EDIT_ONLY
    assert list_changed_lines(workspace.get_diff()["f"]) == ["-line 200", "+late"]


def test_partial_discard_never_changes_the_byte_order(workspace, repo):
    repo.commit({".gitattributes": "f working-tree-encoding=UTF-16\n", "f": ORIGINAL.encode("utf-16")})
    repo.write("f", ("\ufeff" + EDITED).encode("utf-16-be"))
    assert "working-tree-encoding" in expect_change_error(workspace, repo, "discard", "f", hunks=[0]).message


def test_encoded_file_takes_comments_and_is_checked_for_conflict_markers(workspace, repo):
    repo.commit({".gitattributes": "f working-tree-encoding=UTF-16\n", "f": "base\n".encode("utf-16")})
    repo.git("switch", "-c", "other")
    repo.commit({"f": "theirs\n".encode("utf-16")})
    repo.git("switch", "main")
    repo.commit({"f": "ours\n".encode("utf-16")})
    repo.git("merge", "other", check=False)
    assert workspace.call("comment/add", path="f", line=2, body="?")["comment"]["lineText"] == "ours"
    assert "conflict markers" in expect_change_error(workspace, repo, "stage", "f").message


def test_hunk_scopes_name_the_scopes_with_the_same_hunks(workspace, repo):
    names = ("unstaged", "staged", "mixed", "committed")
    base = repo.commit(dict.fromkeys(names, ORIGINAL))
    repo.commit({"committed": LATE_EDIT_ONLY})
    repo.write("staged", EDITED)
    repo.write("mixed", LATE_EDIT_ONLY)
    repo.git("add", "-A")
    for name in ("unstaged", "mixed", "committed", "untracked"):
        repo.write(name, EDITED)
    by_scope = {scope: workspace.get_diff(scope=scope) for scope in ("all", "staged", "working")}
    for files in (*by_scope.values(), workspace.get_diff(base=base)):
        for path, file in files.items():
            expected = [
                scope
                for scope, other in by_scope.items()
                if other.get(path, {}).get("hunks") == file["hunks"]
            ]
            assert file["hunkScopes"] == expected, path
    for params in ({"commit": "HEAD"}, {"ignoreWhitespace": True}):
        assert workspace.get_diff(**params)["committed"]["hunkScopes"] == []
