"""An in-process client for the CLI and MCP: the same methods and rules, without a transport."""

import contextlib
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from core.application.bootstrap import Application
from core.application.projects import lifecycle_service
from core.application.runtime.method import Method
from protocol.base import Params, WireModel, build_next_page_params
from protocol.lifecycle import ClientInfo, InitializeParams
from protocol.version import PRODUCT_VERSION, PROTOCOL_VERSION


class LocalClient:
    """Calls methods on its own `Session`, and passes notifications to `listeners` synchronously."""

    backlog = 0

    def __init__(self, app: Application) -> None:
        self.app = app
        self.session = app.create_session(self)
        self.session.is_in_client_process = True
        # Each is called with every notification: an Event or a Notification.
        self.listeners: list[Callable[[WireModel], None]] = []

    async def call[P: Params, R: WireModel](self, method: Method[P, R], params: P) -> R:
        return await self.session.submit_request(method, params)

    async def iter_pages[P: Params, R: WireModel](self, method: Method[P, R], params: P) -> AsyncIterator[R]:
        """Yield every page of `method`'s result, starting at `params`."""
        page_params: P | None = params
        while page_params:
            page = await self.call(method, page_params)
            yield page
            page_params = build_next_page_params(page_params, page)

    def notify(self, method: str, params: WireModel) -> None:
        for listener in self.listeners:
            listener(params)

    async def wait_until_drained(self) -> None:
        """Return immediately: listeners run synchronously, so there is no backlog."""


@contextlib.asynccontextmanager
async def open_local_client(database: Path | None) -> AsyncIterator[LocalClient]:
    """Start the application on `database` (None for the default) and yield an initialized client."""
    async with Application(database) as app:
        client = LocalClient(app)
        client_info = ClientInfo(name="workbench", version=PRODUCT_VERSION, surface="cli")
        await client.call(
            lifecycle_service.initialize_session,
            InitializeParams(protocol_version=PROTOCOL_VERSION, client_info=client_info),
        )
        try:
            yield client
        finally:
            await client.session.close()
