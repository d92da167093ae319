"""Finds the address that a development server prints."""

import re

_STYLE_SEQUENCE = re.compile(rb"\x1b\[[0-9;]*m")
# The lookahead waits for the URL's end, which may be in the next chunk.
_LOCAL_URL = re.compile(
    rb"(https?)://(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d{1,5}+)((?:/[\w./?=&%~-]{0,500}+)?+)(?=[\s)\],'\"\x1b]|\.\s)"
)
_WILDCARD_HOSTS = (b"0.0.0.0", b"[::]")
_OVERLAP_BYTES = 1024


class LocalUrlFinder:
    """Scans output incrementally. `url` is the first loopback URL on `expected_port`, or else the first of any."""

    def __init__(self, expected_port: int) -> None:
        self.url: str | None = None
        self._expected_port = expected_port
        self._is_final = False
        self._tail = b""

    def scan_chunk(self, chunk: bytes) -> bool:
        """Return whether `chunk` changed `url`."""
        if self._is_final:
            return False
        previous_url, output = self.url, self._tail + chunk
        self._tail = output[-_OVERLAP_BYTES:]
        for scheme, host, port, path in _LOCAL_URL.findall(_STYLE_SEQUENCE.sub(b"", output)):
            self._is_final = int(port) == self._expected_port
            if self._is_final or not self.url:
                host = b"localhost" if host in _WILDCARD_HOSTS else host
                self.url = (b"%b://%b:%b%b" % (scheme, host, port, path.rstrip(b"."))).decode()
            if self._is_final:
                break
        return self.url != previous_url
