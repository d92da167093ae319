"""Descriptors that expose protocol methods as typed attributes of the client."""

from collections.abc import Callable, Iterator

from app_server.client.connection import ClientConnection
from protocol.base import Params, WireModel, build_next_page_params

_DEFAULT_PAGE_SIZE = 500


class BoundRemoteMethod[**Fields, R: WireModel]:
    """A `RemoteMethod` bound to a connection. Its keyword arguments are the fields of the params model."""

    def __init__(self, method: RemoteMethod[Fields, R], connection: ClientConnection) -> None:
        self._method = method
        self._connection = connection

    def __call__(self, *args: Fields.args, **kwargs: Fields.kwargs) -> R:
        return self._send_request(self._method.params(*args, **kwargs))

    def pages(self, *args: Fields.args, **kwargs: Fields.kwargs) -> Iterator[R]:
        """Yield every page of the result."""
        params = self._method.params(*args, **kwargs)
        if getattr(params, "limit", 0) is None:
            params = params.model_copy(update={"limit": _DEFAULT_PAGE_SIZE})
        page_params: Params | None = params
        while page_params:
            page = self._send_request(page_params)
            yield page
            page_params = build_next_page_params(page_params, page)

    def _send_request(self, params: Params) -> R:
        result = self._connection.call(self._method.name, params.model_dump(mode="json", exclude_unset=True))
        # A newer server may add fields.
        return self._method.result.model_validate(result, extra="ignore")


class RemoteMethod[**Fields, R: WireModel]:
    """A descriptor for the protocol method `name`, with its params and result models."""

    def __init__(self, name: str, params: Callable[Fields, Params], result: type[R]) -> None:
        self.name = name
        self.params = params
        self.result = result

    def __get__(self, connection: ClientConnection, owner: type) -> BoundRemoteMethod[Fields, R]:
        return BoundRemoteMethod(self, connection)
