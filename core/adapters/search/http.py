"""What every provider shares: bounded replies, time-outs, redirects, retries, the cache and classified faults."""

import asyncio
import contextlib
import io
import json
import math
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import IO, ClassVar, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from core.adapters.search.cache import DiskCache
from core.domain.search.faults import ProviderFault
from core.domain.settings import Settings
from protocol.limits import MIB
from protocol.search import FaultKind, SearchUsage
from protocol.version import PRODUCT_VERSION

MAX_RESPONSE_BYTES = 16 * MIB
MAX_REDIRECTS = 5
RETRY_DELAYS_SECONDS = (0.25, 0.75)
# Past this, a partial report now is worth more than a whole one later.
MAX_WAIT_SECONDS = 15
MINUTE, HOUR, WEEK = 60, 3600, 7 * 24 * 3600

_KINDS: dict[int, FaultKind] = {
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    408: "timeout",
    429: "rate_limit",
    501: "not_found",
}
# GitHub has `errors[].message` or `message`, OpenAI `error.message`, and Tavily `detail.error`.
_CAUSES = ("errors", "message", "error", "detail")

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)


@dataclass
class ProviderContext:
    """The HTTP client, settings, cache and usage counters that one run's providers share."""

    client: httpx.AsyncClient
    settings: Settings
    cache: DiskCache
    usage: SearchUsage
    deadline: Callable[[], float]
    """When the open stage's requests must end, on the event loop's clock."""

    def get_remaining_seconds(self) -> float:
        return self.deadline() - asyncio.get_running_loop().time()


def create_http_client(settings: Settings) -> httpx.AsyncClient:
    """Create a client with the proxy in `settings`. This blocks while it loads the certificates."""
    try:
        proxy, llm = settings.get("proxyUrl"), httpx.URL(settings.get("llmBaseUrl") or "")
        # A proxy could not reach an LLM on this machine. The standard variables have NO_PROXY for that.
        is_direct = proxy and llm.host in ("localhost", "127.0.0.1", "::1")
        return httpx.AsyncClient(
            proxy=proxy,
            mounts={f"all://{llm.netloc.decode()}": None} if is_direct else None,
            timeout=httpx.Timeout(None, connect=10),
            headers={"User-Agent": f"code-workbench/{PRODUCT_VERSION}"},
        )
    except ValueError, OSError, httpx.InvalidURL:
        # The error's own text may hold the proxy's password.
        message = (
            "The proxy or certificate settings cannot be used. Check the *_PROXY and SSL_CERT_* variables."
        )
        raise ProviderFault("not_configured", message) from None


class Provider:
    title: ClassVar[str]
    credential: ClassVar[str]

    def __init__(self, context: ProviderContext) -> None:
        self.context = context

    @contextlib.asynccontextmanager
    async def acquire_request_slot(self, request: httpx.Request) -> AsyncIterator[None]:
        """Hold a slot while `request` is in flight. Subclasses count and throttle their requests here."""
        yield

    def classify_response(self, response: httpx.Response, body: bytes) -> ProviderFault | None:
        """Return the fault in `response`, or None. `body` is empty if it was written to a file."""
        status = response.status_code
        if response.is_success or response.next_request:
            return None
        kind = _KINDS.get(status, "server_error" if status >= 500 else "rejected")
        advice = f" Check {self.credential}." if kind == "unauthorized" else ""
        message = f"{self.title} answered {status}{_extract_error_message(body)}.{advice}"
        return ProviderFault(kind, message, retry_after=parse_numeric_header(response, "retry-after"))

    async def fetch_model(self, request: httpx.Request, max_age: float, model: type[Model]) -> Model:
        return await self.fetch_cached(request, max_age, lambda body: self.parse_response(model, body))

    async def fetch_cached(self, request: httpx.Request, max_age: float, parse: Callable[[bytes], T]) -> T:
        """Return `parse` of the response to `request`, from the cache if it is at most `max_age` seconds old."""
        cache = self.context.cache
        key = repr((request.url, request.headers.get("Authorization"), request.content))
        if (body := await asyncio.to_thread(cache.read_entry, key, max_age)) is not None:
            with contextlib.suppress(ProviderFault):
                value = parse(body)
                self.record_cache_hit(request)
                return value
        body = await self.send_request(request)
        value = parse(body)
        if self.is_cacheable(value):
            await asyncio.to_thread(cache.store_entry, key, body)
        return value

    def record_cache_hit(self, request: httpx.Request) -> None:
        self.context.usage.cache_hits += 1

    def is_cacheable(self, value: object) -> bool:
        return True

    def parse_response(self, model: type[Model], body: bytes) -> Model:
        try:
            return model.model_validate_json(body)
        except ValidationError:
            # Some services report an error inside a 200.
            cause = _extract_error_message(body) or ". Check the base URL"
            raise ProviderFault("invalid_response", f"{self.title} sent an unusable reply{cause}.") from None

    async def send_request(
        self,
        request: httpx.Request,
        *,
        timeout: float = 15,
        output_file: IO[bytes] | None = None,
        max_bytes: int = MAX_RESPONSE_BYTES,
    ) -> bytes:
        """Send `request`, with retries and redirects, and return its body with secrets redacted.

        With `output_file` the body is written there, and the bytes received before a fault remain. `timeout`
        is in seconds for each attempt, and `max_bytes` limits the body.
        """
        delays, redirects = iter(RETRY_DELAYS_SECONDS), 0
        while True:
            try:
                async with asyncio.timeout_at(self.context.deadline()), self.acquire_request_slot(request):
                    response, body = await self._send_once(request, timeout, output_file, max_bytes)
                    if fault := self.classify_response(response, body):
                        raise fault
            except TimeoutError:
                raise ProviderFault("timeout", f"{self.title} did not answer in time.") from None
            except ProviderFault as fault:
                await self._wait_for_retry(fault, next(delays, None))
                continue
            if response.next_request is None:
                return body
            if (redirects := redirects + 1) > MAX_REDIRECTS:
                raise ProviderFault(
                    "invalid_response", f"{self.title} exceeded the limit of {MAX_REDIRECTS} redirects."
                )
            # httpx leaves Authorization out of a request to another origin.
            request = response.next_request

    async def _wait_for_retry(self, fault: ProviderFault, delay: float | None) -> None:
        if delay is None or (fault.retry_after is None and fault.kind not in ("network", "server_error")):
            raise fault
        delay = max(delay, fault.retry_after or 0)
        if delay > min(MAX_WAIT_SECONDS, self.context.get_remaining_seconds()):
            raise fault
        await asyncio.sleep(delay)

    async def _send_once(
        self, request: httpx.Request, timeout: float, output_file: IO[bytes] | None, max_bytes: int
    ) -> tuple[httpx.Response, bytes]:
        memory = io.BytesIO()
        try:
            async with asyncio.timeout(timeout):
                response = await self.context.client.send(request, stream=True)
                async with contextlib.aclosing(response):
                    sink = output_file if output_file and response.is_success else memory
                    sink.seek(0)
                    sink.truncate()
                    async for chunk in response.aiter_bytes():
                        sink.write(chunk)
                        if sink.tell() > max_bytes:
                            raise ProviderFault("too_large", f"The response exceeds {max_bytes // MIB} MiB.")
        except httpx.TimeoutException:
            raise TimeoutError from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = self.context.settings.redact_secrets(str(error)).rstrip(".") or type(error).__name__
            message = f"The connection to {self.title} failed: {cause}. Check the network and the base URL."
            raise ProviderFault("network", message) from None
        return response, self.context.settings.redact_secrets(memory.getvalue())


def make_auth_header(secret: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {secret}"} if secret else {}


def parse_numeric_header(response: httpx.Response, name: str) -> float | None:
    with contextlib.suppress(KeyError, ValueError):
        if math.isfinite(number := float(response.headers[name])):
            return number
    return None


def _extract_error_message(body: bytes) -> str:
    """Return the most specific message in the JSON error `body`, after ": ", or an empty string."""
    with contextlib.suppress(ValueError, RecursionError):
        value = json.loads(body)
        while value and isinstance(value, dict | list):
            value = value[0] if isinstance(value, list) else next(filter(None, map(value.get, _CAUSES)), None)
        if isinstance(value, str):
            return f": {value[:200].encode(errors='replace').decode().rstrip('. ')}"
    return ""
