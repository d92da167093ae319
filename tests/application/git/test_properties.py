"""Random trees and edits, against real git."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.patches import apply_hunks
from tests.support.random_edits import EDITS, TEXTS, TREES, build_random_repo
from tests.support.scale import SCALE
from tests.support.server import ServerError

pytestmark = pytest.mark.timeout(300 * SCALE)


def read_worktree_bytes(repo, name):
    path = repo / name
    return (
        os.fsencode(os.readlink(path)) if path.is_symlink() else path.read_bytes() if path.is_file() else b""
    )


def read_blob(repo, oid):
    return os.fsencode(repo.git("cat-file", "blob", oid, exact=True)) if oid else b""


@settings(max_examples=40 * SCALE)
@given(tree=TREES, edits=EDITS)
def test_hunks_applied_to_the_old_file_give_the_new_one(shared_server, tmp_path_factory, tree, edits):
    repo = build_random_repo(tmp_path_factory, tree, edits)
    workspace = shared_server.open(repo)
    for scope in ("all", "staged", "working"):
        for path, file in workspace.get_diff(scope=scope).items():
            new = (
                read_blob(repo, file["newBlob"])
                if scope == "staged" or file["stagedOnly"]
                else read_worktree_bytes(repo, path)
            )
            assert apply_hunks(read_blob(repo, file["oldBlob"]), file["hunks"]) == new
    named = {name for file in workspace.get_diff().values() for name in (file["path"], file["originalPath"])}
    assert named >= set(repo.git("diff", "HEAD", "-z", "--name-only", "--no-renames").split("\0")[:-1])


@settings(max_examples=40 * SCALE)
@given(
    tree=TREES,
    edits=EDITS,
    scope=st.sampled_from(["all", "all", "staged", "working"]),
)
def test_discard_then_undo_restores_tree_and_index_exactly(
    shared_server, tmp_path_factory, tree, edits, scope
):
    repo = build_random_repo(tmp_path_factory, tree, edits)
    workspace, before = shared_server.open(repo), repo.take_snapshot()
    for path, file in workspace.get_diff(scope=scope).items():
        try:
            undo_id = workspace.call(
                "git/discard", path=path, expectedRevision=file["revision"], scope=scope
            )["undoId"]
        except ServerError as error:
            assert error.code == "CONFLICT"
        else:
            assert path not in workspace.get_diff(scope=scope)
            workspace.undo(undo_id)
        assert repo.take_snapshot() == before


@settings(max_examples=25 * SCALE)
@given(tree=TREES, edits=EDITS)
def test_staging_everything_is_git_add(shared_server, tmp_path_factory, tree, edits):
    repo = build_random_repo(tmp_path_factory, tree, edits)
    workspace, before = shared_server.open(repo), repo.take_snapshot()
    if files := [
        {"path": path, "expectedRevision": file["revision"]}
        for path, file in workspace.get_diff(scope="working").items()
    ]:
        undo_id = workspace.call("git/bulk", action="stage", files=files)["undoId"]
        staged = repo.take_snapshot()
        workspace.undo(undo_id)
        assert repo.take_snapshot() == before
        repo.git("add", "-A")
        assert repo.take_snapshot() == staged


@settings(max_examples=40 * SCALE)
@given(old=TEXTS, new=TEXTS, data=st.data())
def test_any_selection_and_its_complement_are_the_whole_change(
    shared_server, tmp_path_factory, old, new, data
):
    repo = build_random_repo(tmp_path_factory, {"a": old}, [("write", "a", None, new)])
    workspace = shared_server.open(repo)
    hunks = workspace.get_diff().get("a", {"hunks": []})["hunks"]
    sides = {"addition": "newLine", "deletion": "oldLine"}
    lines = [
        {sides[line["kind"]]: line[sides[line["kind"]]]}
        for hunk in hunks
        for line in hunk["lines"]
        if line["kind"] in sides
    ]
    picks = data.draw(st.lists(st.booleans(), min_size=len(lines), max_size=len(lines)))
    chosen, rest = (
        [line for line, pick in zip(lines, picks, strict=True) if pick == side] for side in (True, False)
    )
    if not chosen or not rest:
        return

    def read_index_blob():
        return read_blob(repo, ":a")

    workspace.undo(
        workspace.call(
            "git/stage", path="a", expectedRevision=workspace.get_revision("a", "working"), lines=lines
        )["undoId"]
    )
    undo_id = workspace.call(
        "git/stage", path="a", expectedRevision=workspace.get_revision("a", "working"), lines=chosen
    )["undoId"]
    with_chosen = read_index_blob()
    workspace.undo(undo_id)
    undo_id = workspace.discard("a", lines=rest)
    assert read_worktree_bytes(repo, "a") == with_chosen
    workspace.undo(undo_id)
    workspace.call(
        "git/stage", path="a", expectedRevision=workspace.get_revision("a", "working"), lines=lines
    )
    assert read_index_blob() == new.encode()
    workspace.call(
        "git/unstage", path="a", expectedRevision=workspace.get_revision("a", "staged"), lines=rest
    )
    assert read_index_blob() == with_chosen
