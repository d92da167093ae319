"""Terminal output. Text from a repository must pass through `escape_control_characters` first."""

import argparse
import contextlib
import io
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from datetime import datetime
from typing import Literal, Protocol, TextIO

from pydantic_core import to_jsonable_python

from app_server.transport.jsonrpc import build_error_object
from protocol.errors import WorkbenchError

type Color = Literal["bold", "dim", "red", "green", "yellow", "cyan"]
_SGR_CODES: dict[Color, int] = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
# Control characters except tab, line separators, bidirectional controls, and escaped non-UTF-8 bytes.
_UNSAFE_CHARACTER = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\uef80-\uefff]"
)
# Maps the methods and params named in server messages to the equivalent commands and options.
_CLI_EQUIVALENTS = {
    "undo/list": "workbench undo --list",
    "turn/list": "workbench turns",
    "test/discover": "workbench test --list",
    "comment/list": "workbench comment --json",
    "git/worktree/create": "workbench worktree new",
    "git/worktree/remove": "workbench worktree clean",
    "setup/configure": "workbench setup set",
    "setup/run": "workbench setup run",
    "setup/skip": "workbench setup skip",
    "run/stop": "workbench dev --stop",
    "turnId": "--turn",
    "onConflict": "--markers",
    "hunks": "--hunk",
    "allowSecrets": "--allow-secrets",
    "git/push": "workbench push",
    "oldLine": "--deleted",
    "newLine": "--added",
    **{param: f"--{param}" for param in ("force", "overwrite", "into", "base", "commit", "only")},
}


class _Undoable(Protocol):
    undo_id: str


def escape_control_characters(text: str) -> str:
    """Return `text` as one line, with every character that a terminal would interpret escaped."""
    return _UNSAFE_CHARACTER.sub(_escape_character, text)


def escape_multiline_text(text: str) -> str:
    """Escape the control characters in `text`, except its line breaks."""
    return "\n".join(map(escape_control_characters, text.replace("\r\n", "\n").split("\n")))


class Colorizer:
    """Escapes text and, if `mode` ("auto", "always" or "never") enables color, wraps it in SGR sequences."""

    def __init__(self, mode: str = "auto") -> None:
        supports_color = (
            sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        )
        self._enabled = mode == "always" or (mode == "auto" and supports_color)

    def __call__(self, text: str, color: Color | None = None) -> str:
        text = escape_control_characters(text)
        return f"\x1b[{_SGR_CODES[color]}m{text}\x1b[m" if self._enabled and color and text else text


def print_json(value: object) -> None:
    """Print `value` as ASCII-only JSON, which is also safe on a terminal."""
    print(json.dumps(to_jsonable_python(value), indent=2 if sys.stdout.isatty() else None))


def print_result(args: argparse.Namespace, result: object, message: str) -> int:
    """Print `result` as JSON with `--json`, or else `message`. Return exit status 0."""
    if args.json:
        print_json(result)
    else:
        print(escape_control_characters(message))
    return 0


def print_undoable_result(args: argparse.Namespace, result: _Undoable, summary: str) -> int:
    """Print `result` as `print_result` does, adding the undo command to `summary`."""
    return print_result(args, result, f"{summary}. {format_undo_hint(result.undo_id)}")


def format_undo_hint(undo_id: str | None) -> str:
    """Return the sentence that names the undo command, or "" if there is no undo entry."""
    return f"To reverse this: workbench undo {undo_id}" if undo_id else ""


def to_shell_exit_status(return_code: int) -> int:
    """Return `return_code` as a shell reports it: signal N, which is negative here, becomes 128 + N."""
    return return_code if return_code >= 0 else 128 - return_code


def print_error(error: WorkbenchError, *, as_json: bool) -> None:
    """Print `error` to standard error, and with `as_json` also as JSON to standard output."""
    if as_json:
        print_json({"error": build_error_object(error)})
    message = error.message if as_json else translate_message(error.message)
    print(f"workbench: {escape_multiline_text(message)} [{error.code}]", file=sys.stderr)


def translate_message(message: str) -> str:
    """Return a server's `message` with commands and options in place of methods and params."""
    return re.sub("(?<=`)[A-Za-z/]+(?=`)", lambda name: _CLI_EQUIVALENTS.get(name[0], name[0]), message)


def print_notice(text: str) -> None:
    """Print `text` to standard error, escaped and prefixed with the program name."""
    write_stderr_line(f"workbench: {escape_control_characters(text)}")


def print_status_line(text: str) -> None:
    """Replace the cursor's line with the escaped `text`, if standard error is a terminal. "" erases it."""
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        with contextlib.suppress(OSError):
            # With wrapping off, a long line cannot spill onto one that the next would not clear.
            line = f"\r\x1b[K\x1b[?7l{escape_control_characters(text)}\x1b[?7h"
            os.write(sys.stderr.fileno(), line.encode())


def write_stderr_line(line: str) -> None:
    # After SIGHUP there is no terminal to write to.
    with contextlib.suppress(OSError):
        os.write(sys.stderr.fileno(), f"{line}\n".encode())


def format_file_count(count: int) -> str:
    return f"{count:,} file{'' if count == 1 else 's'}"


def format_local_time(timestamp: str) -> str:
    return datetime.fromisoformat(timestamp).astimezone().strftime("%Y-%m-%d %H:%M")


@contextlib.contextmanager
def open_pager(enabled: bool = True) -> Iterator[TextIO]:
    """Yield the input of the user's `$PAGER`, or standard output if not `enabled` or not a terminal.

    The repository's pager setting is never used. Quitting the pager ends the output.
    """
    command = os.environ.get("PAGER", "command -v less >/dev/null && exec less || exec cat")
    if not enabled or not command or not sys.stdout.isatty():
        yield sys.stdout
        return
    process = subprocess.Popen(
        command, shell=True, cwd="/", stdin=subprocess.PIPE, env={"LESS": "FRX"} | dict(os.environ)
    )
    assert process.stdin
    try:
        with contextlib.suppress(BrokenPipeError), io.TextIOWrapper(process.stdin, "utf-8") as pipe:
            yield pipe
    finally:
        process.wait()


def _escape_character(match: re.Match[str]) -> str:
    code_point = ord(match[0])
    return (
        f"\\x{code_point & 0xFF:02x}"
        if code_point < 0x100 or code_point >= 0xD800
        else f"\\u{code_point:04x}"
    )
