"""Reads and extends the history of the clones that the findings are scored on."""

import os
import subprocess
import tempfile

IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (
        ("NAME", "Evaluation"),
        ("EMAIL", "evaluation@example.com"),
        ("DATE", "2026-01-01T00:00Z"),
    )
}


def run_git(directory, *arguments, input=None, env=None):
    command = ["git", "-C", directory, "-c", "core.quotePath=false", *arguments]
    environment = os.environ | IDENTITY | (env or {})
    output = subprocess.run(
        command, input=input and input.encode(), env=environment, capture_output=True, check=True
    )
    return output.stdout.decode(errors="replace")


def list_ordinary_commits(directory, record):
    """Return the latest `record["ordinary"]` commits up to `record["commit"]`, without merges and those of bots."""
    lines = run_git(
        directory, "log", "--no-merges", "--min-parents=1", "--format=%H %an", record["commit"]
    ).splitlines()
    return [line.split()[0] for line in lines if not line.lower().endswith(("bot]", " bot"))][
        : record["ordinary"]
    ]


def create_commit(directory, parent, texts):
    """Return a new, unreferenced child of `parent` in which each path of `texts` has its text."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        env = {"GIT_INDEX_FILE": f"{temporary_directory}/index"}
        run_git(directory, "read-tree", parent, env=env)
        for path, text in texts.items():
            blob = run_git(directory, "hash-object", "-w", "--stdin", input=text).strip()
            run_git(directory, "update-index", "--add", "--cacheinfo", f"100644,{blob},{path}", env=env)
        tree = run_git(directory, "write-tree", "--missing-ok", env=env).strip()
    return run_git(directory, "commit-tree", tree, "-p", parent, "-m", "Plant a change").strip()
