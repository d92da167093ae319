"""A small HTTP server on loopback that records its traffic and can add latency and faults."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes

    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)

    def encode_body(self):
        return self.body if isinstance(self.body, bytes) else json.dumps(self.body).encode()


HANG = Reply()
HANG_UP = Reply()


@dataclass
class _Fault:
    pattern: str
    reply: object
    times: float


class Loopback:
    def __init__(self):
        self.latency = 0.0
        self.traffic = []
        self.requests = []
        self.max_concurrency = 0
        self._concurrency = 0
        self._faults = []
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.service = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def handle_request(self, request):
        raise NotImplementedError

    def inject_fault(self, pattern, reply, times=float("inf")):
        """Answer the next `times` paths that match `pattern` with `reply`: a Reply, HANG, HANG_UP or a
        function of one.
        """
        self._faults.append(_Fault(pattern, reply, times))

    def clear_faults(self):
        self._faults.clear()

    def filter_requests(self, pattern=""):
        return [request for request in self.requests if re.search(pattern, request.path)]

    def serve_request(self, request):
        """Record `request` and return its Reply, or None to close the connection."""
        with self._lock:
            self.requests.append(request)
            self._concurrency += 1
            self.max_concurrency = max(self.max_concurrency, self._concurrency)
            fault = next((f for f in self._faults if f.times and re.search(f.pattern, request.path)), None)
            if fault:
                fault.times -= 1
        try:
            self._closing.wait(None if fault and fault.reply is HANG else self.latency)
            if fault is None:
                self.traffic.append((request, reply := self.handle_request(request)))
                return reply
            if fault.reply is HANG or fault.reply is HANG_UP:
                return None
            return fault.reply(self.handle_request(request)) if callable(fault.reply) else fault.reply
        finally:
            with self._lock:
                self._concurrency -= 1


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.command, unquote(url.path), dict(parse_qsl(url.query)), headers, body)
        if (reply := self.server.service.serve_request(request)) is None:
            self.close_connection = True
            return
        content = reply.encode_body()
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(content), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True

    def log_message(self, *arguments):
        """Log nothing; `requests` records the traffic."""
