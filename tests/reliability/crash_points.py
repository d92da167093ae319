"""Runs a server that stops itself before a chosen side effect, so that a test can kill it exactly there.

Usage: crash_points.py COUNTDOWN_FILE COMMAND...  Each side effect decrements the number in COUNTDOWN_FILE.
"""

import runpy
import signal
import sys
import threading
from pathlib import Path

# Audit events that change a directory or start a process. `os.chmod` ends the write of a temporary file.
_EVENTS = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "os.posix_spawn", "subprocess.Popen"}


def install_countdown(countdown_path):
    lock = threading.Lock()

    def count_event(event, _):
        if event in _EVENTS:
            with lock:
                if countdown_path.exists():
                    remaining_count = int(countdown_path.read_text())
                    if not remaining_count:
                        signal.pthread_kill(threading.get_ident(), signal.SIGSTOP)
                    countdown_path.write_text(str(remaining_count - 1))

    sys.addaudithook(count_event)


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    install_countdown(Path(sys.argv[1]))
    sys.argv = sys.argv[sys.argv.index("app_server") :]
    runpy.run_module("app_server", run_name="__main__", alter_sys=True)
