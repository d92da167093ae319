import json
import random
import re
import shlex
import shutil
import subprocess
import time

import pytest

from tests.support.patches import list_changed_lines, make_numbered_lines
from tests.support.repo import Repo
from tests.support.server import get_workbench_command, wait_until


@pytest.fixture
def tree(workspace, repo):
    """The Thread's worktree."""
    repo.commit({"a": make_numbered_lines(9), "d/b": "b\n", ".gitignore": ".env\nbuild/\n"})
    return Repo(workspace.call("git/worktree/create")["path"])


def clean_worktree(workspace, **params):
    return workspace.call("git/worktree/remove", disposition="clean", **params)


def expect_clean_error(workspace, tree, **params):
    before = tree.take_snapshot()
    error = workspace.expect_error("git/worktree/remove", disposition="clean", **params)
    assert (error.code, tree.take_snapshot()) == ("CONFLICT", before)
    return error


def get_manifest_path(workspace, tree):
    return tree.path.parent / ".deepcode-manifests" / f"{workspace.id}.json"


def test_create_keep_and_clean(workspace, repo, tree):
    assert tree.path == repo.path.parent / ".repo.deepcode-worktrees" / workspace.id
    assert json.loads(get_manifest_path(workspace, tree).read_text()) == {
        "version": 1,
        "threadId": workspace.id,
        "projectId": workspace.project_id,
        "repositoryRoot": str(repo.path),
        "worktreePath": str(tree.path),
        "branch": f"deepcode/{workspace.id}",
    }
    undo_id = workspace.call("file/write", path="new", content="x", expectedSha256=None)["undoId"]
    assert (tree.get_status(), repo.get_status()) == (["?? new"], [])
    kept = workspace.call("git/worktree/remove", disposition="keep")
    assert (kept["disposition"], kept["dirty"], kept["thread"]["worktreePath"]) == (
        "kept",
        True,
        str(tree.path),
    )
    assert workspace.call("git/worktree/create")["disposition"] == "reclaimed"
    assert (
        workspace.expect_error("thread/delete").code
        == workspace.server.expect_error("project/remove", projectId=workspace.project_id).code
        == "CONFLICT"
    )
    workspace.undo(undo_id)
    cleaned = clean_worktree(workspace, deleteBranch=True)
    assert (cleaned["disposition"], cleaned["thread"]["workspacePath"]) == ("cleaned", str(repo.path))
    assert not tree.path.exists()
    wait_until(lambda: not tree.path.parent.exists())
    assert (
        repo.git("branch", "--format=%(refname:short)"),
        len(repo.git("worktree", "list").splitlines()),
    ) == ("main", 1)
    assert workspace.call("thread/delete")


def test_a_worktree_needs_a_repository_root_with_a_commit(workspace, repo):
    assert "Commit first" in workspace.expect_error("git/worktree/create").message
    repo.commit({"pkg/a": ""})
    assert (
        "top of its repository"
        in workspace.server.open(repo / "pkg").expect_error("git/worktree/create").message
    )


def test_a_fork_gets_its_own_from_its_parents_last_commit(workspace, repo, tree):
    tree.commit({"a": "parent's work\n"})
    workspace.start_turn()
    fork = workspace.call("thread/fork")["thread"]
    assert fork["worktreePath"] is None
    created = workspace.server.call("git/worktree/create", threadId=fork["id"])
    assert created["path"] != str(tree.path) and created["thread"]["baseRef"] == "main"
    assert Repo(created["path"]).read("a") == "parent's work\n"


@pytest.mark.parametrize(
    "listing", [".env\nbuild/keep*\nuntracked\n", "\ufeff.env\r\n# note\r\nbuild/keep*\r\n"]
)
def test_listed_ignored_files_are_copied_and_do_not_block_a_clean(workspace, repo, listing):
    repo.commit({".gitignore": ".env\nbuild/\n", ".worktreeinclude": listing})
    repo.write(".env", "KEY=1\n", mode=0o600)
    for name in ("build/keep.txt", "build/other", "untracked"):
        repo.write(name, "x")
    tree = Repo(workspace.call("git/worktree/create")["path"])
    assert set(tree.take_snapshot()["tree"]) == {
        ".gitignore",
        ".worktreeinclude",
        ".env",
        "build",
        "build/keep.txt",
    }
    assert (tree / ".env").stat().st_mode & 0o777 == 0o600
    tree.write(".env", "KEY=2\n")
    assert expect_clean_error(workspace, tree).details["ignored"] == [".env"]
    tree.write(".env", "KEY=1\n")
    assert clean_worktree(workspace)["disposition"] == "cleaned"


@pytest.mark.parametrize("listing", [".env\r\n".encode("utf-16"), b".env\rbuild\r"])
def test_a_listing_that_git_cannot_read_is_refused_before_anything_is_made(workspace, repo, listing):
    repo.commit({".worktreeinclude": listing})
    assert "Save it as UTF-8" in workspace.expect_error("git/worktree/create").message
    assert len(repo.git("worktree", "list").splitlines()) == 1


def test_everything_at_risk_is_listed_and_a_forced_clean_is_undone_exactly(workspace, repo, tree):
    tip = tree.commit({"committed": "only here\n", "hidden": "1\n"}, "Unmerged work")
    tree.write("a", "staged\n")
    tree.git("add", "a")
    tree.write("a", "on disk\n", mode=0o755)
    shutil.rmtree(tree / "d")
    tree.write("d", "a file now\n")
    tree.write(".env", "KEY=1\n", mode=0o600)
    tree.write("build/deep/out", random.Random(0).randbytes(400_000))
    (tree / "link").symlink_to("/nowhere")
    tree.git("update-index", "--assume-unchanged", "hidden")
    tree.write("hidden", "2\n")
    before = tree.take_snapshot()
    losses = expect_clean_error(workspace, tree, deleteBranch=True).details
    assert sorted(losses["uncommitted"]) == ["a", "d", "d/b", "hidden", "link"]
    assert (losses["ignored"], losses["commits"]) == ([".env", "build"], [f"{tip[:7]} Unmerged work"])
    cleaned = clean_worktree(workspace, force=True, deleteBranch=True)
    assert (cleaned["dirty"], cleaned["notKept"], tree.path.exists()) == (True, [], False)
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now")
    redo_id = workspace.undo(cleaned["undoId"])
    assert (tree.take_snapshot(), tree.git("rev-parse", "HEAD")) == (before, tip)
    assert workspace.call("thread/read")["thread"]["worktreePath"] == str(tree.path)
    again = workspace.undo(redo_id)
    assert not tree.path.exists()
    # The entry outlives the Thread, and its undo restores the Thread.
    workspace.call("thread/delete")
    workspace.server.open(repo).undo(again)
    assert tree.take_snapshot() == before and workspace.get_status()


def test_a_directory_replacing_a_file_is_restored(workspace, tree):
    (tree / "a").unlink()
    tree.write("a/inner/work", "x\n")
    before = tree.take_snapshot()
    workspace.undo(clean_worktree(workspace, force=True)["undoId"])
    assert tree.take_snapshot() == before


def test_a_repository_in_a_tracked_directory_needs_force(workspace, tree):
    Repo(tree / "d").commit()
    assert expect_clean_error(workspace, tree).details["repositories"] == ["d"]


def test_a_merge_in_progress_must_be_left_first(workspace, repo, tree):
    repo.commit({"a": "theirs\n"})
    tree.commit({"a": "ours\n"})
    tree.git("merge", "main", check=False)
    assert "workbench abort" in expect_clean_error(workspace, tree, force=True).message
    workspace.call("git/abort")
    before = tree.take_snapshot()
    workspace.undo(clean_worktree(workspace, force=True)["undoId"])
    assert tree.take_snapshot() == before


def test_the_recovery_command_for_a_patch_that_failed_to_apply_works(workspace, tree):
    tree.commit({"a": "patched\n"})
    tree.git("am", input=tree.git("format-patch", "-1", "--stdout", exact=True).encode(), check=False)
    assert "workbench abort" in expect_clean_error(workspace, tree).message
    workspace.call("git/abort")
    assert clean_worktree(workspace)


def test_a_failing_hook_leaves_the_new_worktree_with_its_thread(workspace, repo):
    repo.commit({"a": "1\n"})
    repo.write(".git/hooks/post-checkout", "#!/bin/sh\nexit 2\n", mode=0o755)
    assert workspace.call("git/worktree/create")["thread"]["worktreePath"] and clean_worktree(workspace)


def test_what_a_clean_filter_leaves_out_needs_force_and_is_restored(workspace, repo, tree):
    repo.git("config", "filter.strip.clean", "grep -v OUT")
    tree.commit({".gitattributes": "*.nb filter=strip\n", "run.nb": "code\nOUT\n", "fresh.nb": "code\n"})
    assert expect_clean_error(workspace, tree).details["uncommitted"] == ["run.nb"]
    workspace.undo(clean_worktree(workspace, force=True)["undoId"])
    assert tree.read("run.nb") == "code\nOUT\n"


def test_without_its_repository_the_thread_detaches_and_the_files_stay(workspace, repo, tree):
    shutil.rmtree(repo.path)
    assert clean_worktree(workspace)["thread"]["worktreePath"] is None and (tree / "a").exists()
    assert workspace.server.call("project/remove", projectId=workspace.project_id)


def test_a_slow_hook_blocks_only_its_own_checkout(workspace, repo, tree, tmp_path):
    main = workspace.server.open(repo)
    repo.write(
        ".git/hooks/pre-commit", f"#!/bin/sh\nuntil test -e {tmp_path}/go; do sleep 0.05; done\n", mode=0o755
    )
    tree.write("a", "changed\n")
    tree.git("add", "a")
    commit, status = workspace.send("git/commit", message="Work"), workspace.send("git/status")
    try:
        assert workspace.server.call("project/add", path=str(tmp_path))
        assert main.call("file/write", path="new", content="", expectedSha256=None)
    finally:
        (tmp_path / "go").touch()
    assert (
        workspace.server.wait_for_result(commit)
        and workspace.server.wait_for_result(status)["status"]["entries"] == []
    )


def test_undoing_a_clean_overwrites_no_newer_ignored_file(workspace, tree):
    tree.write(".env", "old")
    undo_id = clean_worktree(workspace, force=True)["undoId"]
    workspace.call("git/worktree/create")
    tree.write(".env", "new")
    assert (workspace.expect_error("undo/apply", undoId=undo_id).code, tree.read(".env")) == (
        "FILE_CHANGED",
        "new",
    )


def test_detached_commits_of_a_deleted_directory_get_a_branch(workspace, repo, tree):
    tree.git("switch", "--detach")
    tip = tree.commit({"a": "work\n"})
    shutil.rmtree(tree.path)
    clean_worktree(workspace, deleteBranch=True)
    assert "detached" in repo.git("branch", "--contains", tip)


def test_a_worktree_that_was_moved_away_is_named(workspace, repo, tree, tmp_path):
    repo.git("worktree", "move", tree.path, tmp_path / "moved")
    assert "moved" in workspace.expect_error("git/worktree/create").message
    assert (
        "moved"
        in workspace.expect_error("git/worktree/remove", disposition="clean", deleteBranch=True).message
    )


def test_commits_need_no_force_while_a_ref_holds_them(workspace, repo, tree):
    tip = tree.commit({"a": "work\n"})
    clean_worktree(workspace)
    assert Repo(workspace.call("git/worktree/create")["path"]).git("rev-parse", "HEAD") == tip
    repo.git("tag", "kept", tip)
    assert clean_worktree(workspace, deleteBranch=True)


def test_a_turn_or_another_servers_terminal_blocks_even_a_forced_clean(start_server, repo):
    repo.commit({"a": "1\n"})
    workspace = start_server().open(repo)
    tree, elsewhere = Repo(workspace.call("git/worktree/create")["path"]), workspace.bind_to(start_server())
    turn = workspace.start_turn()
    assert "Turn" in expect_clean_error(workspace, tree, force=True).message
    workspace.call("turn/complete", turnId=turn["id"])
    terminal = elsewhere.call("terminal/create")["terminal"]
    assert "terminal" in expect_clean_error(workspace, tree, force=True).message
    elsewhere.call("terminal/close", terminalId=terminal["terminalId"])
    elsewhere.server.wait_for_notification("terminal.exit")
    assert clean_worktree(workspace)


@pytest.mark.parametrize(
    "change",
    [
        ["switch", "-c", "other"],
        ["switch", "--detach"],
        ["worktree", "lock", "."],
        ["update-ref", "-d", "HEAD"],
    ],
)
def test_the_error_names_a_recovery_command_that_works(workspace, tree, env, change):
    tree.git(*change)
    message = expect_clean_error(workspace, tree, force=True).message
    ((program, arguments),) = re.findall("`(git|workbench) (.*?)`", message)
    argv = [*(get_workbench_command() if program == "workbench" else [program]), *shlex.split(arguments)]
    environment = env | {"WORKBENCH_DATABASE": str(workspace.server.database)}
    subprocess.run(argv, check=True, cwd=tree.path, env=environment, capture_output=True)
    assert clean_worktree(workspace)


@pytest.mark.parametrize("gone", ["worktree", "managed directory"])
def test_a_deleted_directory_can_be_recreated_or_detached(workspace, repo, tree, gone):
    tree.commit({"a": "work\n"})
    for _ in range(2):
        assert workspace.call("git/worktree/create") and tree.read("a") == "work\n"
        shutil.rmtree(tree.path if gone == "worktree" else tree.path.parent)
    assert "git/worktree/create" in workspace.expect_error("git/status").message
    assert workspace.expect_error("git/worktree/remove", disposition="clean", deleteBranch=True).details[
        "commits"
    ]
    assert clean_worktree(workspace)["thread"]["worktreePath"] is None
    assert len(repo.git("worktree", "list").splitlines()) == 1


@pytest.mark.parametrize("damage", ["missing", "not JSON", "another Thread's", "another repository"])
def test_what_is_not_provably_ours_is_neither_removed_nor_reclaimed(workspace, tree, damage):
    manifest = get_manifest_path(workspace, tree)
    if damage == "missing":
        manifest.unlink()
    elif damage == "another repository":
        shutil.rmtree(tree.path)
        Repo(tree.path).git("switch", "-c", f"deepcode/{workspace.id}")
    else:
        manifest.write_text(
            "{" if damage == "not JSON" else manifest.read_text().replace(workspace.id, "thr_other", 1)
        )
    assert "not modified" in expect_clean_error(workspace, tree, force=True).message
    assert workspace.expect_error("git/worktree/create").code == "CONFLICT"


def test_a_crash_at_any_step_is_recoverable(start_server, repo):
    rng = random.Random(3)
    repo.commit({f"d/{number}": "x\n" for number in range(50)})
    workspace = start_server().open(repo)
    start_time = time.perf_counter()
    tree = Repo(workspace.call("git/worktree/create")["path"])
    duration = time.perf_counter() - start_time
    clean_worktree(workspace)

    def kill_during(method, **params):
        workspace.send(method, **params)
        # The delay is the test input: it selects the point of the crash.
        time.sleep(rng.uniform(0, 1.5) * duration)
        workspace.server.kill()
        return workspace.bind_to(start_server())

    for number in range(5):
        workspace = kill_during("git/worktree/create")
        assert workspace.call("git/worktree/create")["dirty"] is False and tree.get_status() == []
        tree.write("work", str(number))
        workspace = kill_during("git/worktree/remove", disposition="clean", force=True)
        if not tree.path.exists():
            workspace.call("git/worktree/create")
        if not (tree / "work").exists():
            clean_worktree(workspace)
            entries = workspace.call("undo/list")["entries"]
            workspace.undo(next(entry["id"] for entry in entries if entry["paths"] == ["work"]))
        assert tree.read("work") == str(number)
        clean_worktree(workspace, force=True)


def test_a_worktree_is_reviewed_against_its_base(workspace, repo, tree):
    tree.commit({"a": make_numbered_lines(10), "committed": "c\n"})
    repo.commit({"d/b": "main moved on\n"})
    tree.write("a", make_numbered_lines(11))
    tree.write("untracked", "u\n")
    files = workspace.get_diff(base=workspace.call("thread/read")["thread"]["baseRef"])
    assert {path: list_changed_lines(file) for path, file in files.items()} == {
        "a": ["+line 10", "+line 11"],
        "committed": ["+c"],
        "untracked": ["+u"],
    }
    assert (
        workspace.expect_error("git/discard", path="a", expectedRevision=files["a"]["revision"]).code
        == "FILE_CHANGED"
    )


@pytest.mark.parametrize(
    ("strategy", "diverged", "parents"), [("merge", False, 1), ("merge", True, 2), ("squash", True, 1)]
)
def test_merging_back_keeps_local_changes_and_can_be_undone(
    workspace, repo, tree, strategy, diverged, parents
):
    tree.commit({"new": "1\n"}, "First")
    tree.commit({"a": make_numbered_lines(10)}, "Second")
    if diverged:
        repo.commit({"a": make_numbered_lines(10, start=0)})
    repo.write("d/b", "local edit\n")
    repo.git("add", "d/b")
    before, head = repo.take_snapshot(), repo.git("rev-parse", "HEAD")
    merged = workspace.call("git/worktree/merge", strategy=strategy)
    assert (merged["branch"], merged["commit"]["id"]) == ("main", repo.git("rev-parse", "HEAD"))
    assert len(merged["commit"]["parents"]) == parents
    assert (repo.read("a"), repo.get_status()) == (
        make_numbered_lines(11, start=0) if diverged else make_numbered_lines(10),
        ["M  d/b"],
    )
    assert "nothing to merge" in workspace.expect_error("git/worktree/merge", strategy=strategy).message
    assert workspace.call("undo/list")["entries"][0]["id"] == merged["undoId"]
    redo_id = workspace.call("undo/apply")["undoId"]
    assert (repo.take_snapshot(), repo.git("rev-parse", "HEAD")) == (before, head)
    workspace.undo(redo_id)
    assert repo.git("rev-parse", "HEAD") == merged["commit"]["id"]


def test_a_conflict_that_names_no_file_is_a_conflict(workspace, repo, tree):
    repo.commit({"d/c": "c\n"})
    tree.git("merge", "main")
    tree.commit({"d/new": "new\n"})
    for name in "bc":
        (repo / f"to-{name}").mkdir()
        repo.git("mv", f"d/{name}", f"to-{name}")
    head = repo.commit()
    assert "the same directory" in workspace.expect_error("git/worktree/merge").message
    assert repo.git("rev-parse", "HEAD") == head


def install_failing_filter(repo, tree):
    tree.commit({".gitattributes": "z filter=offline\n", "z": "1\n"})
    repo.write(".git/info/attributes", "z filter=offline\n")
    for key, value in (("clean", "cat"), ("smudge", "false"), ("required", "true")):
        repo.git("config", f"filter.offline.{key}", value)


OBSTACLES = {
    "smudge filter offline failed": install_failing_filter,
    "Both sides changed a": lambda repo, tree: repo.commit({"a": "theirs\n"}),
    "overwrite uncommitted changes": lambda repo, tree: repo.write("a", "local\n"),
    "overwrite .env": lambda repo, tree: repo.write(".env", "local secret\n"),
    "leave out uncommitted": lambda repo, tree: tree.write("forgotten", "x\n"),
    "has other checked out": lambda repo, tree: repo.git("switch", "-c", "other"),
    "no ticket": lambda repo, tree: repo.write(
        ".git/hooks/commit-msg", "#!/bin/sh\necho no ticket\nexit 1\n", mode=0o755
    ),
}


@pytest.mark.parametrize("cause", OBSTACLES)
def test_a_merge_that_cannot_be_done_leaves_both_trees_as_they_were(workspace, repo, tree, cause):
    tree.write(".env", "committed\n")
    tree.git("add", "-f", ".env")
    tree.commit({"a": "ours\n"})
    OBSTACLES[cause](repo, tree)
    before = repo.take_snapshot(), tree.take_snapshot(), repo.git("rev-parse", "HEAD")
    error = workspace.expect_error("git/worktree/merge", strategy="squash")
    assert cause in error.message
    assert (repo.take_snapshot(), tree.take_snapshot(), repo.git("rev-parse", "HEAD")) == before
