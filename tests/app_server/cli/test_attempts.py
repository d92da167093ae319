import json
import re
import shlex

from tests.support.repo import Repo


def test_worktrees_are_listed_diffed_and_kept_by_branch(cli, repo):
    repo.commit({"a": "1\n"})
    cli("trust")
    first, second = (
        Repo(cli("worktree", "new", title).stdout.strip()) for title in ("First", "Second \x1b[2J")
    )
    first.commit({"a": "first\n"})
    second.write("a", "second\n")
    rows = [re.split(r"\s{2,}", line) for line in cli("worktree", "list").stdout.splitlines()]
    assert rows[1:] == [
        ["first", "-", "1 file +1 -1", "not run", "none", "1", "0", "First", str(first.path)],
        [
            "second-2j",
            "-",
            "1 file +1 -1 (1 uncommitted)",
            "not run",
            "none",
            "0",
            "0",
            r"Second \x1b[2J",
            str(second.path),
        ],
    ]
    assert len(json.loads(cli("worktree", "list", "--json").stdout)["threads"]) == 2
    assert "-first\n+second\n" in cli("worktree", "diff", "first", "second-2j").stdout
    hint = cli("worktree", "keep", "first", "second-2j").stdout.partition("To reverse this: workbench ")[2]
    assert not second.path.exists()
    cli(*shlex.split(hint))
    assert second.read("a") == "second\n"
