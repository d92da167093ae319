"""Reads and changes whose time could grow faster than their input, at one and ten times a usual size."""

from tests.bench.harness import OURS
from tests.support.repo import Repo


def run(bench):
    for measure in (_measure_comments, _measure_log, _measure_turn):
        times = {}
        for scale in (10, 1):
            repo = Repo(bench.create_directory() / "repo")
            repo.git("config", "gc.auto", "0")
            for label, call in measure(repo, bench.start().open(repo.path), scale):
                times.setdefault(label, {})[OURS if scale == 10 else "a tenth"] = bench.measure_call(call)
        for label, values in times.items():
            bench.report(label, values, "ms", "10x a tenth")


def _measure_comments(repo, server, scale):
    repo.commit({"a.c": "}\n" * 1000 * scale})
    for number in range(50 * scale):
        server.call_in_thread("comment/add", path="a.c", line=20 * number + 1, body="Why?")
    yield "comment/list, 500 on repeated lines", lambda: server.call_in_thread("comment/list", limit=500)
    yield "review/export, the same", lambda: server.call_in_thread("review/export")


def _measure_log(repo, server, scale):
    commit = "commit refs/heads/main\ncommitter Test <test@example.invalid> {} +0000\ndata 4\nWork\n"
    repo.git("fast-import", "--quiet", input="".join(map(commit.format, range(5000 * scale))).encode())
    yield "git/log, all pages of 50,000", lambda: list(server.iter_pages("git/log", limit=100))


def _measure_turn(repo, server, scale):
    names = [f"{number // 50}/{number}.py" for number in range(500 * scale)]
    repo.commit(dict.fromkeys(names, "one = 1\n"))
    turn_id = server.call_in_thread("turn/start", prompt="Work", messageId="1")["turn"]["id"]
    for name in names:
        repo.write(name, f"name = {name!r}\n")
    server.call_in_thread("turn/complete", turnId=turn_id)
    yield (
        "turn/changes, all pages of 5,000",
        lambda: list(server.iter_pages("turn/changes", turnId=turn_id, limit=100)),
    )
    results = []
    yield (
        "turn/revert of 5,000 files",
        lambda: results.append(server.call_in_thread("turn/revert", turnId=turn_id)),
    )
    yield "undo/apply of that", lambda: server.call_in_thread("undo/apply", undoId=results[0]["undoId"])
    files = [
        {"path": file["path"], "expectedRevision": file["revision"]}
        for page in server.iter_pages("git/diff", limit=500)
        for file in page["files"]
    ]
    yield (
        "git/bulk discard of 5,000 files",
        lambda: server.call_in_thread("git/bulk", action="discard", files=files),
    )
