"""`git/patch` and `workbench diff --patch`, checked by applying the patch with git."""

import os
import random
import shutil
import subprocess

import pytest

from protocol.paths import from_wire
from tests.support.repo import Repo, clean_environment
from tests.support.server import get_workbench_command
from tests.support.turns import LINES, record_turn

ODD_NAMES = ["with space", 'quo"te', "tab\there", "new\nline", "-dash", "中文", b"caf\xe9", "\uef80"]
BASE_FILES = {
    ".gitattributes": "*.rot filter=rot\n*.dos text eol=crlf\n*.u16 text working-tree-encoding=UTF-16LE\n",
    "binary": bytes(range(256)) * 4,
    "renamed": LINES,
    "deleted": "deleted\n",
    "executable": "mode\n",
    "crlf": "one\r\ntwo\r\n",
    "converted.dos": "one\r\ntwo\r\n",
    "wide.u16": "one\ntwo\n".encode("utf-16-le"),
    "filtered.rot": "plain\ntext\n",
    "unterminated": "no newline",
    "latin1": b"caf\xe9\n\xee\xbe\x80\n",
    "to_symlink": "file\n",
    "to_directory": "file\n",
    "to_file/child": "child\n",
    **dict.fromkeys(ODD_NAMES, "old\n"),
}


def configure_filter(repo):
    for key in ("clean", "smudge"):
        repo.git("config", f"filter.rot.{key}", "tr a-z n-za-m")


def edit_files(repo):
    repo.git("mv", "renamed", "new name")
    for name in ("deleted", "to_symlink", "to_directory"):
        (repo / name).unlink()
    shutil.rmtree(repo / "to_file")
    (repo / "to_symlink").symlink_to("crlf")
    (repo / "executable").chmod(0o755)
    edits = {
        "new name": LINES + "appended\n",
        "renamed": "recreated\n",
        "binary": bytes(range(256)) * 3 + b"\0changed",
        "untracked/binary": b"\0\xff",
        "untracked/empty": "",
        "crlf": "one\r\nchanged\r\n",
        "converted.dos": "one\r\nchanged\r\n",
        "wide.u16": "one\nchanged\n".encode("utf-16-le"),
        "filtered.rot": "plain\nchanged\n",
        "unterminated": "still no newline",
        "latin1": b"caf\xe9\n\xee\xbe\x80\nna\xefve\n",
        "to_directory/child": "new child\n",
        "to_file": "new file\n",
        **dict.fromkeys(ODD_NAMES, "new\n"),
    }
    for name, content in edits.items():
        repo.write(name, content)


def read_patch(workspace, **params):
    pages = list(workspace.iter_pages("git/patch", **params))
    assert pages[0]["omitted"] == []
    return b"".join(from_wire(page["patch"]) for page in pages)


def copy_repository(repo):
    return Repo(shutil.copytree(repo.path, repo.path.with_name("copy"), symlinks=True))


def read_tree(repo):
    return repo.take_snapshot()["tree"]


@pytest.mark.parametrize("source", ["all", "working", "staged", "base", "commit", "turn", "checkpoint"])
def test_git_apply_reproduces_every_kind_of_change(workspace, repo, source):
    configure_filter(repo)
    base = repo.commit(BASE_FILES)
    copy = copy_repository(repo)
    checkpoint_id = workspace.call("checkpoint/create")["checkpoint"]["id"]
    with record_turn(workspace) as turn_id:
        edit_files(repo)
    if source == "working":
        repo.git("reset", "-q")
    elif source == "staged":
        repo.git("add", "-A")
    elif source == "commit":
        repo.commit()
    elif source == "base":
        repo.git("commit", "-qm", "Rename")
    params = {
        "base": {"base": base},
        "commit": {"commit": "HEAD"},
        "turn": {"turnId": turn_id},
        "checkpoint": {"checkpointId": checkpoint_id},
    }.get(source, {"scope": source})
    object_count = repo.git("count-objects")

    patch = read_patch(workspace, maxBytes=1024, **params)

    assert repo.git("count-objects") == object_count
    original_tree = read_tree(copy)
    copy.git("apply", input=patch)
    assert read_tree(copy) == read_tree(repo)
    assert original_tree != read_tree(repo)


def test_a_rename_is_written_as_one_and_paths_select_files(workspace, repo):
    repo.commit({"old": LINES, "other": "1\n"})
    repo.git("mv", "old", "new")
    repo.write("other", "2\n")
    assert read_patch(workspace, paths=["new"]) == (
        b"diff --git a/old b/new\nsimilarity index 100%\nrename from old\nrename to new\n"
    )
    assert read_patch(workspace, paths=[]) == b""


def test_a_submodule_is_included_and_a_nested_repository_is_reported(workspace, repo):
    submodule = Repo(repo / "submodule")
    submodule.commit({"a": "1\n"})
    repo.commit()
    new_commit = submodule.commit({"a": "2\n"})
    Repo(repo / "nested").commit({"a": "1\n"})
    result = workspace.call("git/patch")
    assert f"+Subproject commit {new_commit}\n" in result["patch"]
    assert result["omitted"] == [{"path": "nested", "reason": "it is a git repository of its own"}]


def test_a_turn_in_a_plain_directory_has_a_patch(shared_server, repo):
    repo.write("binary", b"\0old")
    copy = copy_repository(repo)
    shutil.rmtree(repo / ".git")
    workspace = shared_server.open(repo)
    with record_turn(workspace) as turn_id:
        repo.write("binary", b"\0new")
    copy.git("apply", input=read_patch(workspace, turnId=turn_id))
    assert copy.read("binary") == "\0new"


def test_a_workspace_in_a_subdirectory_uses_paths_from_the_root(shared_server, repo):
    repo.commit({"package/a": "1\n", "outside": "1\n"})
    copy = copy_repository(repo)
    workspace = shared_server.open(repo / "package")
    with record_turn(workspace) as turn_id:
        repo.write("package/a", "2\n")
        repo.write("outside", "2\n")
    patch = read_patch(workspace)
    assert read_patch(workspace, turnId=turn_id) == patch
    copy.git("apply", input=patch)
    assert copy.get_status() == [" M package/a"]


def test_pages_are_of_one_snapshot(workspace, repo):
    repo.write("long", LINES * 20)
    first_page = workspace.call("git/patch", maxBytes=1024)
    repo.write("long", "changed\n")
    assert "+line 30\n" in workspace.call("git/patch", cursor=first_page["nextCursor"])["patch"]
    error = workspace.expect_error("git/patch", cursor=first_page["nextCursor"])
    assert error.code == "FILE_CHANGED"


def test_the_command_prints_exact_bytes_across_pages(repo, env, database):
    repo.commit({"latin1": b"caf\xe9\r\n"})
    copy = copy_repository(repo)
    repo.write("latin1", b"caf\xe9\r\n\x1b[m\xff")
    repo.write("large", random.Random(1).randbytes(300_000) + b"\0")
    command = [*get_workbench_command(), "--database", str(database), "diff", "--patch"]
    copy.git("apply", input=subprocess.check_output(command, cwd=repo.path, env=env))
    assert read_tree(copy) == read_tree(repo)


def test_the_command_fails_for_a_file_whose_filter_may_not_run(repo, cli):
    configure_filter(repo)
    repo.commit({".gitattributes": "*.rot filter=rot\n", "a.rot": "old\n"})
    repo.write("a.rot", "changed\n")
    repo.write("b", "new\n")
    process = cli("diff", "--patch")
    assert process.returncode == 1
    assert "The patch lacks a.rot: its filter rot does not run in an untrusted project." in process.stderr
    assert "+new\n" in process.stdout
    assert "a.rot" not in process.stdout


def test_a_git_lfs_file_applies_as_its_pointer(workspace, repo, find_tool):
    subprocess.run(
        [find_tool("git-lfs"), "install", "--local"],
        cwd=repo.path,
        env=clean_environment(os.devnull),
        check=True,
    )
    repo.commit({".gitattributes": "*.bin filter=lfs -text\n", "a.bin": b"\0old"})
    with record_turn(workspace) as turn_id:
        repo.write("a.bin", b"\0changed")
    patch = read_patch(workspace)
    assert read_patch(workspace, turnId=turn_id) == patch
    repo.git("checkout", "--", "a.bin")
    repo.git("apply", input=patch)
    assert repo.read("a.bin") == "\0changed"
