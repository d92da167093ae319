"""Checks for changes that move HEAD."""

import re

LINES = "".join(f"{number}\n" for number in range(20))


def replace_line(number, text, content=LINES):
    return re.sub(rf"(?m)^{number}$", text, content)


def read_state(repo):
    """Return all that the undo of a branch change must restore."""
    return repo.take_snapshot() | {
        "refs": repo.git("for-each-ref"),
        "head": repo.git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", check=False),
        "operation": re.sub("HEAD detached.*|Not currently.*", "", repo.git("--no-optional-locks", "status")),
    }


def call_and_check_undo(workspace, repo, method, **params):
    """Call `method`, check that undo and redo are exact even after `git gc`, and return its result."""
    before = read_state(repo)
    result = workspace.call(method, **params)
    after = read_state(repo)
    if not result["operation"]:
        repo.prune_objects()
    redo_id = workspace.call("undo/apply", undoId=result["undoId"])["undoId"]
    _assert_state(repo, before)
    workspace.call("undo/apply", undoId=redo_id)
    _assert_state(repo, after)
    return result


def install_hook(repo, name, script):
    repo.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n", 0o755)


def _assert_state(repo, expected):
    for key, actual in read_state(repo).items():
        assert actual == expected[key], f"{key}: {actual!r} != {expected[key]!r}"
