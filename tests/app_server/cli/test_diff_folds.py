"""`diff --fold`, `diff --since-viewed` and `viewed --same-edit`."""

from tests.domain.test_moved_code import FUNCTION


def test_a_folded_diff_shows_each_edit_once(cli, repo):
    repo.commit({"a.py": FUNCTION, "c.py": "fetch(1)\n", "d.py": "fetch(2)\n", "uv.lock": "1\n"})
    (repo.path / "a.py").unlink()
    edited = {
        "b.py": FUNCTION.replace("30", "300"),
        "c.py": "load(1)\n",
        "d.py": "load(2)\n",
        "uv.lock": "2\n",
    }
    for path, content in edited.items():
        repo.write(path, content)
    output = cli("diff", "--fold").stdout
    assert [line for line in output.splitlines() if line and not line.startswith("@@")] == [
        "deleted   a.py  +0 -9",
        "~ 9 lines moved to b.py:1, edited",
        "untracked b.py  +9 -0",
        "~ 9 lines moved from a.py:1, edited",
        "-    return min(delay, 30)",
        "+    return min(delay, 300)",
        "modified  c.py  +1 -1",
        "-fetch(1)",
        "+load(1)",
        "modified  d.py  +1 -1  (same edit as c.py)",
        "modified  uv.lock  +1 -1  (lock file)",
        "5 files changed, +12 -12",
    ]
    assert cli("viewed", "c.py", "--same-edit").stdout == "Marked 2 as viewed.\n"
    repo.write("d.py", "load(2)\nlater\n")
    assert cli("diff", "--since-viewed", "c.py", "d.py").stdout.splitlines()[:4] == [
        "modified  d.py  +1 -0  (only what changed since viewed)",
        "@@ -1,1 +1,2 @@",
        " load(2)",
        "+later",
    ]
