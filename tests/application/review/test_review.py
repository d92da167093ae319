"""Viewed marks and review comments."""

import pytest


def test_a_viewed_mark_lasts_until_the_change_does(workspace, repo):
    repo.commit({"a": "1\n", "b": "1\n"})
    repo.write("a", "2\n")
    repo.write("b", "2\n")
    fingerprint = workspace.get_diff()["a"]["fingerprint"]
    workspace.call("review/mark", path="a", fingerprint=fingerprint)
    repo.git("add", "a")
    assert [file["viewed"] for file in workspace.get_diff().values()] == ["yes", "no"]
    assert list(workspace.get_diff(unviewed=True)) == ["b"]
    repo.write("a", "3\n")
    assert [file["viewed"] for file in workspace.get_diff(unviewed=True).values()] == ["changed", "no"]
    workspace.call("review/mark", path="a", fingerprint=fingerprint, viewed=False)
    assert workspace.get_diff()["a"]["viewed"] == "no"


FUNCTIONS = "def one():\n    work(1)\n    return None\n\ndef two():\n    rest(2)\n    return None\n"


@pytest.mark.parametrize(
    ("line", "edited", "now"),
    [
        (2, "import os\n\n" + FUNCTIONS, 4),
        (2, FUNCTIONS.replace("\n", "\r\n").replace("    ", "\t"), 2),
        (2, FUNCTIONS.replace("work(1)", "work(3)"), None),
        (7, "def zero():\n    return None\n\n" + FUNCTIONS, 10),
        (3, "import os\nimport re\nimport sys\n" + FUNCTIONS.partition("\n\n")[2], None),
        (2, None, None),
    ],
    ids=["moved down", "reindented", "rewritten", "a common line", "only its twin is left", "file deleted"],
)
def test_a_comment_follows_its_line_or_is_outdated(workspace, repo, line, edited, now):
    repo.write("f.py", FUNCTIONS)
    workspace.call("comment/add", path="f.py", line=line, body="Why?")
    repo.write("f.py", edited) if edited else (repo / "f.py").unlink()
    (comment,) = workspace.call("comment/list")["comments"]
    assert (comment["line"], comment["outdated"]) == (now or line, now is None)


def test_comments_are_stored_edited_and_exported(start_server, repo):
    repo.commit({"f": "removed\nkept\n"})
    repo.write("f", "kept\n``` <b>\n")
    workspace = start_server().open(repo, trusted=False)
    assert (
        workspace.expect_error("comment/add", path="f", line=1, lineText="stale", body="x").code
        == "FILE_CHANGED"
    )
    ids = [
        workspace.call("comment/add", path="f", body=body, **location)["comment"]["id"]
        for body, location in (
            ("Needed.", {"line": 1, "side": "old"}),
            ("Escape.", {"line": 2}),
            ("Done.", {"line": 1}),
            ("Oops.", {"line": 1}),
        )
    ]
    workspace = workspace.bind_to(start_server())
    workspace.call("comment/update", commentId=ids[1], body="Escape *this*.")
    workspace.call("comment/update", commentId=ids[2], resolved=True)
    workspace.call("comment/delete", commentId=ids[3])
    assert workspace.call("review/export")["markdown"] == (
        "## Review comments\n\n### `f:1` (deleted line)\n\n```\nremoved\n```\n\nNeeded.\n\n"
        "### `f:2`\n\n````\n``` <b>\n````\n\nEscape *this*.\n"
    )
