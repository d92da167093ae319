"""A comparison with `codex app-server`, which has a protocol of its own. BENCH_CODEX is the command that starts it."""

import base64
import hashlib
import os
import shlex

from tests.bench.client import BenchClient
from tests.bench.harness import CODEX, OURS

FLOOD = f"yes {'x' * 78} | head -c 20000000"


class CodexClient(BenchClient):
    def initialize_session(self):
        self.call("initialize", clientInfo={"name": "bench", "version": "1"})
        self.write({"method": "initialized"})


def run(bench):
    if not (command := shlex.split(os.environ.get("BENCH_CODEX", ""))):
        print("Not measured: set BENCH_CODEX.")
        return
    repo, started, text = bench.repository, [], "x" * 59 + "\n"
    ours, codex = bench.start().open(repo.path), CodexClient(command, bench.env, bench.scratch)
    bench.cleanup.callback(codex.close)
    sample, directory = repo / "sample.txt", os.path.dirname(repo.files[0])

    def compare_calls(label, our_call, their_call, before=repo.edit_file, rounds=40):
        bench.compare(label, {OURS: our_call, CODEX: their_call}, before, rounds)

    def stream_terminal_output():
        terminal_id = ours.call_in_thread("terminal/create")["terminal"]["terminalId"]
        ours.send("terminal/write", threadId=ours.thread_id, terminalId=terminal_id, data=f"{FLOOD}; exit\n")
        ours.wait_for_notification("terminal.exit")

    def stream_codex_output():
        policy = {"type": "dangerFullAccess"}
        options = {"tty": True, "disableOutputCap": True, "disableTimeout": True, "sandboxPolicy": policy}
        codex.call("command/exec", command=["sh", "-c", FLOOD], processId=os.urandom(4).hex(), **options)

    digest, encoded = (
        hashlib.sha256(text.encode() * 100).hexdigest(),
        base64.b64encode(text.encode() * 99).decode(),
    )
    compare_calls(
        "read 6 KB",
        lambda: ours.call_in_thread("file/read", path=sample.name),
        lambda: codex.call("fs/readFile", path=str(sample)),
        lambda: sample.write_text(text * 100),
    )
    compare_calls(
        "write 6 KB (ours with fsync and undo)",
        lambda: ours.call_in_thread("file/write", path=sample.name, content=text * 99, expectedSha256=digest),
        lambda: codex.call("fs/writeFile", path=str(sample), dataBase64=encoded),
        lambda: sample.write_text(text * 100),
    )
    sample.unlink()
    compare_calls(
        "list a directory (ours with sizes and ignores)",
        lambda: ours.call_in_thread("file/list", path=directory, depth=1),
        lambda: codex.call("fs/readDirectory", path=str(repo / directory)),
    )
    compare_calls(
        "find a file",
        lambda: ours.call_in_thread("file/find", query="cfgtok"),
        lambda: codex.call("fuzzyFileSearch", query="cfgtok", roots=[str(repo.path)]),
        rounds=15,
    )
    compare_calls("20 MB through a terminal", stream_terminal_output, stream_codex_output, rounds=3)
    resident = {OURS: ours.get_resident_megabytes(), CODEX: codex.get_resident_megabytes()}
    bench.report("resident memory, after all of the above", resident, "MB")
    database = bench.create_directory() / "database.sqlite3"
    compare_calls(
        "start to the first reply",
        lambda: started.append(bench.start(database=database)),
        lambda: started.append(CodexClient(command, bench.env, bench.scratch)),
        lambda: started and started.pop().close(),
        rounds=5,
    )
    started.pop().close()
