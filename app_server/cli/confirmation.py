"""Asks the user to confirm a change."""

import signal
import sys

from protocol.errors import WorkbenchError


def read_answer(question: str, as_json: bool, flag: str = "--yes") -> str:
    """Print `question`, and return the typed line in lower case. Raise INVALID_REQUEST without a terminal."""
    if as_json or not sys.stdin.isatty():
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"Nothing was changed. Confirmation requires a terminal and no --json, so pass {flag}.",
        )
    # The event loop's handlers would not run until a line has been typed.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    print(question, end="", flush=True)
    return sys.stdin.readline().strip().lower()


def confirm_action(question: str, as_json: bool, flag: str = "--yes") -> bool:
    """Ask `question` as `read_answer` does, and return whether the answer is yes."""
    return read_answer(question, as_json, flag) in ("y", "yes")
