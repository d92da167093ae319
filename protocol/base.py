"""Base models and field types. Field names are snake_case in Python and camelCase on the wire."""

from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from protocol.limits import MAX_PATH_CHARS


class WireModel(BaseModel):
    """A value that the server sends. Schemas are built on first use, which keeps start-up short."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
        extra="forbid",
        json_schema_serialization_defaults_required=True,
    )


class Params(WireModel):
    """A value that a client sends. Nothing is coerced, and an unknown name is an error."""

    model_config = ConfigDict(strict=True)


class Notification(WireModel):
    """The params of a notification that is not stored. The schema lists every subclass."""

    method: ClassVar[str]


Id = Annotated[str, Field(min_length=1, max_length=255)]
Label = Annotated[str, Field(min_length=1, max_length=1000)]
WirePath = Annotated[str, Field(max_length=MAX_PATH_CHARS)]
Cursor = Annotated[str, Field(min_length=1, max_length=8 * MAX_PATH_CHARS)]
Offset = Annotated[int, Field(ge=0, le=2**53)]
Digest = Annotated[str, Field(min_length=64, max_length=64)]
Timestamp = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
Unused = Annotated[
    str | None, Field(description="Accepted for compatibility with protocol 1.0, and ignored.")
]
JsonObject = dict[str, Any]


class NoParams(Params):
    pass


class ThreadParams(Params):
    thread_id: Id


class Accepted(WireModel):
    accepted: bool


# Maps each pagination field of a result to the request parameter that takes its value.
_PAGINATION_PARAMS = {"next_cursor": "cursor", "next_after": "after", "next_offset": "offset"}


def build_next_page_params[P: Params](params: P, page: WireModel) -> P | None:
    """Return a copy of `params` that requests the page after `page`, or None if `page` is the last."""
    updates = {
        param: value for field, param in _PAGINATION_PARAMS.items() if (value := getattr(page, field, None))
    }
    return params.model_copy(update=updates) if updates else None
