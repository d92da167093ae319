"""The HTTP side of the browser transport: the Inspector's static files and WebSocket authorization."""

import hmac
import mimetypes
import secrets
from http import HTTPStatus
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlencode

from websockets.datastructures import Headers
from websockets.http11 import Request, Response

LOOPBACK_ADDRESS = "127.0.0.1"
INSPECTOR_DIRECTORY = Path(__file__).resolve().parents[2] / "inspector"

# The desktop app's policy is in tauri.conf.json. Monaco and xterm need the inline styles.
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "font-src 'self' data:; worker-src 'self'; connect-src 'self' ws://{host}; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# Python's built-in table, because the system's may map JavaScript to text/plain.
_MIME_TYPES = mimetypes.MimeTypes()


class InspectorSite:
    """Serves static files, and checks the Host, Origin and secret of a WebSocket handshake."""

    def __init__(self, port: int) -> None:
        self.port = port
        # Browsers leave the default port out of Host and Origin.
        port_suffix = "" if port == 80 else f":{port}"
        self._allowed_hosts = (LOOPBACK_ADDRESS + port_suffix, "localhost" + port_suffix)
        self._secret = secrets.token_urlsafe(32)

    def build_url(self, project_id: str, thread_id: str) -> str:
        fragment = {"secret": self._secret, "project": project_id, "thread": thread_id}
        return f"http://{self._allowed_hosts[0]}/#{urlencode(fragment)}"

    def handle_request(self, request: Request) -> Response | None:
        """Return the HTTP response to `request`, or None to let the WebSocket handshake proceed."""
        host = _get_header(request, "Host")
        # Prevent DNS rebinding: another host name that resolves to loopback must not reach this server.
        if host not in self._allowed_hosts:
            return _build_text_response(
                HTTPStatus.FORBIDDEN, f"Workbench answers only at http://{self._allowed_hosts[0]}/."
            )
        path, _, query = request.path.partition("?")
        if path != "/rpc":
            return _build_file_response(unquote(path), host)
        if _get_header(request, "Origin") != f"http://{host}":
            return _build_text_response(HTTPStatus.FORBIDDEN, f"The Origin header must be http://{host}.")
        request_secret = parse_qs(query).get("secret", [""])[0]
        if not (request_secret.isascii() and hmac.compare_digest(request_secret, self._secret)):
            return _build_text_response(
                HTTPStatus.FORBIDDEN, "Pass the secret that `workbench open` printed as ?secret=."
            )
        return None


def _get_header(request: Request, name: str) -> str:
    return ",".join(request.headers.get_all(name)).lower()


def _build_file_response(path: str, host: str) -> Response:
    if not INSPECTOR_DIRECTORY.is_dir():
        return _build_text_response(
            HTTPStatus.NOT_FOUND, "The Inspector is not built. Run `make inspector`, then reload."
        )
    try:
        relative_path = (
            (INSPECTOR_DIRECTORY / (path.lstrip("/") or "index.html"))
            .resolve()
            .relative_to(INSPECTOR_DIRECTORY)
        )
        body = (INSPECTOR_DIRECTORY / relative_path).read_bytes()
    except OSError, ValueError:
        return _build_text_response(HTTPStatus.NOT_FOUND, "There is no such page.")
    response = _build_response(
        HTTPStatus.OK, _MIME_TYPES.guess_type(relative_path)[0] or "application/octet-stream", body
    )
    response.headers["Content-Security-Policy"] = _CONTENT_SECURITY_POLICY.format(host=host)
    # File names under assets/ contain a content hash.
    response.headers["Cache-Control"] = (
        "max-age=31536000, immutable" if relative_path.parts[0] == "assets" else "no-store"
    )
    return response


def _build_text_response(status: HTTPStatus, message: str) -> Response:
    return _build_response(status, "text/plain", f"{message}\n".encode())


def _build_response(status: HTTPStatus, content_type: str, body: bytes) -> Response:
    headers = {
        "Connection": "close",
        "Content-Length": str(len(body)),
        "Content-Type": f"{content_type}; charset=utf-8"
        if content_type.startswith("text/")
        else content_type,
        "Cross-Origin-Opener-Policy": "same-origin",
        "Cross-Origin-Resource-Policy": "same-origin",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(status.value, status.phrase, Headers(headers), body)
