import tracemalloc

import pytest

from app_server.transport.framing import LineReader

CAP = 1024 * 1024


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        (b"a\nb\n", [b"a", b"b"]),
        (b"a\r\n\r\n \n\xef\xbb\xbf\nb\r\n", [b"a", b"b"]),
        (b"a\rb\x0c\n", [b"a\rb\x0c"]),
        (b"a\nunfinished", [b"a"]),
    ],
)
def test_lines_are_the_same_however_the_bytes_arrive(data, lines):
    assert LineReader().feed(data) == lines
    reader = LineReader()
    assert [line for byte in data for line in reader.feed(bytes([byte]))] == lines


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_the_size_limit_is_exact(end):
    assert LineReader().feed(b"x" * CAP + end + b"y" * (CAP + 1) + end + b"z\n") == [b"x" * CAP, None, b"z"]


def test_a_long_line_is_not_buffered():
    reader, chunk = LineReader(), b"x" * 65536
    tracemalloc.start()
    assert not any(reader.feed(chunk) for _ in range(1000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * CAP
    assert reader.feed(b"\nnext\n") == [None, b"next"]
