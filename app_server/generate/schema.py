"""The generator of the protocol's JSON Schema."""

from collections.abc import Iterator
from typing import Any, get_args

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, models_json_schema

from core.application.runtime.method import Method
from protocol.base import Notification, Params, WireModel
from protocol.errors import ErrorCode, ErrorReason
from protocol.event import Event, EventType, get_notification_method

Schema = dict[str, Any]


class _SchemaGenerator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def field_is_required(self, field: Any, total: bool) -> bool:
        """Return whether `field` is always present: a model serializes defaults, a TypedDict omits absent
        keys.
        """
        if field["type"] == "typed-dict-field":
            return bool(field.get("required", total))
        return super().field_is_required(field, total)


def build_schema(methods: list[Method[Any, Any]]) -> Schema:
    notifications: dict[str, type[WireModel]] = {
        get_notification_method(event_type): Event for event_type in get_args(EventType)
    }
    notifications |= {
        model.method: model for model in _iter_models(Notification) if issubclass(model, Notification)
    }
    # A model that no method names, such as the details of an error, is part of the contract too.
    output_models = {*(method.result for method in methods), *notifications.values()}
    output_models |= {
        model for model in _iter_models(WireModel) if model.model_fields and not issubclass(model, Params)
    }
    model_modes: list[tuple[type[WireModel], JsonSchemaMode]] = [
        (method.params, "validation") for method in methods
    ]
    model_modes += [
        (model, "serialization") for model in sorted(output_models, key=lambda model: model.__name__)
    ]
    refs, schema = models_json_schema(model_modes, schema_generator=_SchemaGenerator)
    tables = {
        "MethodParams": {method.name: refs[method.params, "validation"] for method in methods},
        "MethodResults": {method.name: refs[method.result, "serialization"] for method in methods},
        "Notifications": {
            name: refs[model, "serialization"] for name, model in sorted(notifications.items())
        },
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Workbench protocol",
        **_build_object_schema({name[0].lower() + name[1:]: _build_ref(name) for name in tables}),
        "$defs": {name: _build_object_schema(table) for name, table in tables.items()}
        | _build_envelope_schemas()
        | schema["$defs"],
    }


def _iter_models(base: type[WireModel]) -> Iterator[type[WireModel]]:
    """Yield the subclasses of `base` that the `protocol` package defines, recursively."""
    for model in base.__subclasses__():
        if model.__module__.startswith("protocol."):
            yield model
            yield from _iter_models(model)


def _build_envelope_schemas() -> Schema:
    version_field = {"jsonrpc": {"const": "2.0"}}
    response_fields = version_field | {"id": {"type": ["string", "number", "null"]}}
    error_data = _build_object_schema(
        {
            "code": _build_ref("ErrorCode"),
            "retryable": {"type": "boolean"},
            "correlationId": {"type": "string"},
        }
    )
    error_data["properties"]["details"] = {
        "type": "object",
        "properties": {"reason": _build_ref("ErrorReason")},
    }
    return {
        "ErrorCode": {"type": "string", "enum": list(get_args(ErrorCode))},
        "ErrorReason": {"type": "string", "enum": list(get_args(ErrorReason))},
        "RpcError": _build_object_schema(
            {"code": {"type": "integer"}, "message": {"type": "string"}, "data": error_data}
        ),
        "ServerMessage": {
            "oneOf": [
                _build_object_schema(response_fields | {"result": {"type": "object"}}),
                _build_object_schema(response_fields | {"error": _build_ref("RpcError")}),
                _build_object_schema(
                    version_field | {"method": {"type": "string"}, "params": {"type": "object"}}
                ),
            ]
        },
    }


def _build_object_schema(properties: Schema) -> Schema:
    return {
        "type": "object",
        "additionalProperties": False,
        "properties": properties,
        "required": list(properties),
    }


def _build_ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}
