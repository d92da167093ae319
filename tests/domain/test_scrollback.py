import pytest

from core.domain.scrollback import Scrollback

FILLER = "line\n" * 100
FULL_SCREEN = "\x1b[?1049h\x1b[?1h\x1b=\x1b[?1006h\x1b[?1002h\x1b[1;23r\x1b]2;vim\x07\x1b[?2004h"


def get_replay_prefix(output, chunk_bytes=7, max_bytes=1000):
    scrollback, data = Scrollback(100), output.encode()
    for offset in range(0, len(data), chunk_bytes):
        scrollback.append_chunk(data[offset : offset + chunk_bytes])
    replay, truncated = scrollback.build_replay(max_bytes)
    assert truncated
    return replay.partition("line\n")[0]


@pytest.mark.parametrize("chunk_bytes", [1, 7, 1000])
def test_dropped_modes_are_restored_in_order(chunk_bytes):
    assert get_replay_prefix(FULL_SCREEN + FILLER, chunk_bytes) == FULL_SCREEN


def test_modes_are_restored_when_only_the_message_limit_drops_them():
    assert get_replay_prefix(FILLER + "\x1b[?1;2004h" + "line\n" * 12, max_bytes=30) == "\x1b[?1h\x1b[?2004h"


def test_the_last_setting_of_a_mode_wins():
    output = "\x1b[?1049h\x1b[2;9r\x1b[?1h\x1b[?1l\x1b[?1049l\x1b[1;24r"
    assert get_replay_prefix(output + FILLER) == "\x1b[?1l"
    assert get_replay_prefix(FULL_SCREEN + "\x1bc" + FILLER) == ""


def test_a_mode_that_the_retained_output_sets_is_not_set_early():
    assert get_replay_prefix(FILLER + FULL_SCREEN) == ""


def test_a_sequence_that_the_truncation_splits_is_replayed_whole():
    scrollback = Scrollback(10)
    scrollback.append_chunk(b"old\x1b[38;5;196mred")
    assert scrollback.build_replay(1000) == ("\x1b[38;5;196mred", True)
