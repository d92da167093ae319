"""Encoding, decoding and validation of JSON-RPC 2.0 messages, without I/O."""

import json
import logging
import math
import os
from typing import Any, NamedTuple

from pydantic_core import to_json

from protocol.base import WireModel
from protocol.errors import INVALID_PARAMS, MALFORMED_REQUEST, PARSE_ERROR, WorkbenchError
from protocol.limits import MAX_MESSAGE_BYTES

type RequestId = str | int | float | None
_MAX_ID_CHARS = 256
_MAX_ERROR_CHARS = 16_000


class Request(NamedTuple):
    id: RequestId
    expects_response: bool
    method: str
    params: Any


def make_invalid_request_error(message: str, rpc_code: int = MALFORMED_REQUEST) -> WorkbenchError:
    return WorkbenchError("INVALID_REQUEST", message, rpc_code=rpc_code)


def make_request_too_large_error() -> WorkbenchError:
    return make_invalid_request_error(
        f"The request exceeds the limit of {MAX_MESSAGE_BYTES:,} bytes. Split it into smaller requests."
    )


def make_response_too_large_error(subject: str = "The response") -> WorkbenchError:
    return WorkbenchError(
        "RESPONSE_TOO_LARGE",
        f"{subject} would exceed the limit of {MAX_MESSAGE_BYTES:,} bytes. "
        "Pass a smaller `limit`, or request fewer items.",
    )


def decode_message(line: bytes) -> Any:
    try:
        return _DECODER.decode(line.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise make_invalid_request_error(
            f"The line is not valid JSON in UTF-8: {str(error)[:200]}", PARSE_ERROR
        ) from None


def get_request_id(message: Any) -> RequestId:
    """Return the id of `message`, or None if it has none that a response can echo."""
    request_id = message.get("id") if isinstance(message, dict) else None
    if isinstance(request_id, str):
        return request_id if len(request_id) <= _MAX_ID_CHARS and _is_serializable(request_id) else None
    if (
        type(request_id) in (int, float)
        and abs(request_id or 0) < 10**_MAX_ID_CHARS
        and math.isfinite(request_id or 0)
    ):
        return request_id
    return None


def parse_request(message: Any) -> Request:
    """Return the decoded `message` as a `Request`. Raise INVALID_REQUEST if it is malformed."""
    if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
        raise make_invalid_request_error('A request must be an object with "jsonrpc": "2.0".')
    if not isinstance(message.get("method"), str):
        raise make_invalid_request_error("`method` must be a string.")
    if get_request_id(message) is None and message.get("id") is not None:
        raise make_invalid_request_error(
            f"`id` must be a number or a valid Unicode string, of at most {_MAX_ID_CHARS} characters."
        )
    params = message.get("params")
    if not isinstance(params, dict | list | None):
        raise make_invalid_request_error("`params` must be an object.")
    return Request(message.get("id"), "id" in message, message["method"], {} if params is None else params)


def require_serializable(params: Any) -> None:
    """Raise INVALID_REQUEST unless `params` can be serialized as UTF-8 JSON."""
    if not _is_serializable(params):
        raise make_invalid_request_error(
            "`params` contains a lone surrogate, or is nested too deeply.", INVALID_PARAMS
        )


def encode_result(request_id: RequestId, result: WireModel) -> bytes:
    return b'{"jsonrpc":"2.0","id":%b,"result":%b}' % (to_json(request_id), _serialize_model(result))


def encode_notification(method: str, params: WireModel) -> bytes:
    return b'{"jsonrpc":"2.0","method":"%b","params":%b}' % (method.encode(), _serialize_model(params))


def encode_error(request_id: RequestId, error: BaseException) -> bytes:
    return to_json({"jsonrpc": "2.0", "id": request_id, "error": build_error_object(error)})


def build_error_object(error: BaseException) -> dict[str, Any]:
    """Return the JSON-RPC error object for `error`.

    An exception other than `WorkbenchError` is a bug: it is logged with its correlation id and returned as
    INTERNAL_ERROR.
    """
    correlation_id = os.urandom(8).hex()
    if not isinstance(error, WorkbenchError):
        logging.error("Internal error %s", correlation_id, exc_info=error)
        error = WorkbenchError(
            "INTERNAL_ERROR",
            f"Workbench has a bug. Its standard error has the details under {correlation_id}.",
        )
    data = {"code": error.code, "retryable": error.retryable, "correlationId": correlation_id}
    return {
        "code": error.rpc_code,
        "message": error.message[:_MAX_ERROR_CHARS].encode("utf-8", "replace").decode(),
        "data": data if error.details is None else data | {"details": error.details},
    }


def _serialize_model(model: WireModel) -> bytes:
    return model.__pydantic_serializer__.to_json(model, by_alias=True)


def _is_serializable(value: object) -> bool:
    try:
        to_json(value)
    except ValueError:
        return False
    return True


def _reject_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


_DECODER = json.JSONDecoder(parse_constant=_reject_constant)
