"""A terminal's latest output, with the modes that the output before it had set."""

import copy
import re

from core.domain.output import OutputTailBuffer
from protocol.limits import KIB

_MODE_SEQUENCE = re.compile(
    rb"""\x1b(?:
        \[\?(?P<private_modes>[\d;]{1,64})(?P<action>[hl])
      | (?P<keypad>[=>])
      | \[4(?P<insert_mode>[hl])
      | \[\d?\ (?P<cursor_style>q)
      | \[[\d;]{0,9}(?P<scroll_region>r)
      | \][02];(?P<title>[^\x07\x1b]{0,256})(?:\x07|\x1b\\)
      | \[!(?P<soft_reset>p)
      | (?P<full_reset>c)
    )""",
    re.VERBOSE,
)
_INCOMPLETE_SEQUENCE = re.compile(rb"\x1b(?:\[[\d;?! ]*|\][^\x07\x1b]*\x1b?)?\Z")
_MAX_SEQUENCE_BYTES = 270
_ALTERNATE_SCREEN_MODES = {47, 1047, 1049}
# Cursor keys, origin, wrapping, the cursor, the keypad, mouse and focus reporting, and bracketed paste.
_RESTORED_MODES = {1, 6, 7, 9, 12, 25, 45, 66, 1000, 1002, 1003, 1004, 1006, 1016, 2004}
_MAX_PARTIAL_LINE_CHARS = 4 * KIB


class _ModeTracker:
    """Keeps the last escape sequence for each mode. Modes interact, so they are kept in order of arrival."""

    def __init__(self) -> None:
        self._sequences: dict[int | str | None, bytes] = {}
        self._incomplete_sequence = b""

    def feed_output(self, chunk: bytes) -> None:
        data = self._incomplete_sequence + chunk
        for match in _MODE_SEQUENCE.finditer(data):
            if match["private_modes"]:
                for mode in map(int, filter(None, match["private_modes"].split(b";"))):
                    self._record_private_mode(mode, match["action"])
            elif match["full_reset"]:
                self._sequences.clear()
            # Outside a full-screen program, nothing would correct a region that a resize has outdated.
            elif not match["scroll_region"] or "screen" in self._sequences:
                self._record_sequence(match.lastgroup, match[0])
        incomplete = _INCOMPLETE_SEQUENCE.search(data[-_MAX_SEQUENCE_BYTES:])
        self._incomplete_sequence = incomplete[0] if incomplete else b""

    def build_prefix(self) -> str:
        """Return the sequences that restore the modes, then the start of one that later output completes."""
        return b"".join([*self._sequences.values(), self._incomplete_sequence]).decode(errors="ignore")

    def _record_private_mode(self, mode: int, action: bytes) -> None:
        sequence = b"\x1b[?%d%s" % (mode, action)
        if mode in _RESTORED_MODES:
            self._record_sequence(mode, sequence)
        elif mode in _ALTERNATE_SCREEN_MODES:
            self._sequences.pop("scroll_region", None)
            self._sequences.pop("screen", None)
            if action == b"h":
                self._record_sequence("screen", sequence)

    def _record_sequence(self, key: int | str | None, sequence: bytes) -> None:
        self._sequences.pop(key, None)
        self._sequences[key] = sequence


class Scrollback(OutputTailBuffer):
    def __init__(self, max_bytes: int) -> None:
        super().__init__(max_bytes)
        self._discarded_modes = _ModeTracker()

    def build_replay(self, max_bytes: int) -> tuple[str, bool]:
        """Return the output that restores a reset terminal, and whether earlier output was dropped."""
        text, truncated = self.get_tail(max_bytes)
        if not truncated:
            return text, False
        text = text[text.find("\n", 0, _MAX_PARTIAL_LINE_CHARS) + 1 :]
        modes = copy.deepcopy(self._discarded_modes)
        modes.feed_output(bytes(self._tail[: len(self._tail) - len(text.encode())]))
        return modes.build_prefix() + text, True

    def _discard_oldest(self, byte_count: int) -> None:
        self._discarded_modes.feed_output(bytes(self._tail[:byte_count]))
        super()._discard_oldest(byte_count)
