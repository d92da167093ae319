"""A running `workbench open`, and requests over its WebSocket."""

import http.client
import json
import socket
from urllib.parse import parse_qsl, urlsplit

from websockets.sync.client import connect

from tests.support.schema import check_message
from tests.support.server import TIMEOUT_SECONDS, ServerError


class BrowserServer:
    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().strip()
        parts = urlsplit(self.url)
        self.host, self.port = parts.netloc, parts.port
        values = dict(parse_qsl(parts.fragment))
        self.secret, self.project_id, self.thread_id = values["secret"], values["project"], values["thread"]

    def connect_tcp(self):
        return socket.create_connection(("127.0.0.1", self.port))

    def open_websocket(self, **overrides):
        """Open a WebSocket to this server. A `host` in `overrides` changes only the header."""
        values = {"host": self.host, "origin": f"http://{self.host}", "secret": self.secret} | overrides
        uri = f"ws://{values['host']}/rpc?secret={values['secret']}"
        return connect(uri, sock=self.connect_tcp(), origin=values["origin"], max_queue=1, close_timeout=0.1)

    def fetch_page(self, path, **headers):
        connection = http.client.HTTPConnection(self.host)
        connection.request("GET", path, headers=headers)
        return connection.getresponse()


def send_request(websocket, method, /, **params):
    request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
    websocket.send(json.dumps(request))
    return request


def receive_message(websocket):
    return json.loads(websocket.recv(TIMEOUT_SECONDS))


def call_method(websocket, method, /, **params):
    request = send_request(websocket, method, **params)
    while (reply := receive_message(websocket)).get("id") != method:
        check_message(reply)
    check_message(reply, request)
    if "error" in reply:
        raise ServerError(reply["error"])
    return reply["result"]
