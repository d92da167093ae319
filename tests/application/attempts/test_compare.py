import shutil


def read_rows(workspace, **params):
    return workspace.call("attempt/compare", **params)["attempts"]


def test_a_row_counts_committed_and_uncommitted_work(workspace, repo, create_attempt):
    _, tree = create_attempt("Work")
    create_attempt("Empty")
    tree.commit({"a": "1\nchanged\n3\n"})
    tree.write("new.py", "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> other\n")
    repo.commit({"c": "1\n"})
    repo.commit({"c": "2\n"})
    work, empty = read_rows(workspace)
    findings = work["change"].pop("findings")
    assert work["change"] == {
        "fileCount": 2,
        "additions": 6,
        "deletions": 1,
        "uncommittedCount": 1,
        "ahead": 1,
        "behind": 2,
    }
    assert (findings["high"], work["branch"], work["tests"], work["status"]) == (1, "work", None, None)
    assert (empty["change"]["fileCount"], empty["change"]["ahead"]) == (0, 0)
    page = workspace.call("attempt/compare", limit=1)
    assert (
        read_rows(workspace, offset=page["nextOffset"])
        == read_rows(workspace, threadIds=[empty["thread"]["id"]])
        == [empty]
    )


def test_a_squash_is_neither_ahead_nor_behind(workspace, create_attempt):
    attempt, tree = create_attempt("Work")
    tree.commit({"a": "new\n"})
    attempt.call("git/worktree/merge", strategy="squash")
    change = read_rows(workspace)[0]["change"]
    assert (change["fileCount"], change["ahead"], change["behind"]) == (0, 0, 0)


def test_the_test_result_is_the_worst_one_and_goes_stale(workspace, create_attempt):
    attempt, tree = create_attempt("Work")
    commands = [{"id": "ok", "argv": ["true"]}, {"id": "check", "argv": ["test", "-e", "fix"]}]
    workspace.server.call(
        "project/update", projectId=workspace.project_id, settings={"testCommands": commands}
    )

    def run_and_read(*command_ids):
        for command_id in command_ids:
            attempt.call("test/run", commandId=command_id)
        tests = read_rows(workspace)[0]["tests"]
        return tests["status"], tests["isFresh"]

    assert run_and_read("check", "ok") == ("failed", True)
    tree.write("fix", "")
    assert run_and_read("check") == ("passed", False)
    assert run_and_read("ok") == ("passed", True)
    tree.git("mv", "a", "moved")
    assert run_and_read() == ("passed", False)
    assert run_and_read("check", "ok") == ("passed", True)


def test_a_missing_worktree_does_not_hide_the_others(workspace, create_attempt):
    shutil.rmtree(create_attempt("Missing")[1].path)
    create_attempt("Present")
    missing, present = read_rows(workspace)
    assert (missing["change"], missing["error"]["reason"], present["error"]) == (
        None,
        "workspace_missing",
        None,
    )


def test_a_diff_of_two_attempts_includes_uncommitted_files(workspace, create_attempt):
    (old, old_tree), (new, new_tree) = map(create_attempt, ["Old", "New"])
    old_tree.commit({"a": "old\n", "same": "same\n"})
    old_tree.write("only-old", "untracked\n")
    shutil.rmtree(new_tree.path / "d")
    for name, text in {"a": "new\n", "same": "same\n", "d": "a file now\n", "build/out": "ignored\n"}.items():
        new_tree.write(name, text)
    new_tree.git("init", "--quiet", "clone")
    assert new.expect_error("attempt/diff", otherThreadId=new.id).code == "INVALID_REQUEST"
    before = old_tree.get_status(), new_tree.get_status()
    files = new.get_diff(commit=new.call("attempt/diff", otherThreadId=old.id)["commit"]["id"])
    assert {path: file["status"] for path, file in files.items()} == {
        "a": "modified",
        "d": "added",
        "d/b": "deleted",
        "only-old": "deleted",
    }
    assert (old_tree.get_status(), new_tree.get_status()) == before
    assert list(
        old.get_diff(commit=old.call("attempt/diff", otherThreadId=workspace.id)["commit"]["id"])
    ) == [
        "a",
        "only-old",
        "same",
    ]
