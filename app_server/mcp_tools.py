"""The MCP tools: search and the read-only review methods, derived from their declarations."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mcp import types

from app_server.transport import jsonrpc
from core.application.runtime.method import Method, Order, find_method
from core.application.runtime.method_index import METHOD_MODULES
from protocol.base import JsonObject
from protocol.errors import WorkbenchError

SEARCH_TOOL = "github_deep_search"
_SEARCH_ARGUMENTS = {
    "query": "query",
    "max_results": "maxResults",
    "spec": "spec",
    "repositories": "repositories",
    "diagnostics": "diagnostics",
}
_REVIEW_NAMESPACES = ("checkpoint/", "file/", "git/", "turn/", "undo/")
_REVIEW_METHODS = (
    *("comment/list", "review/export", "review/check"),
    *("test/history", "test/read", "test/results", "test/compare"),
)
# Their results are text unless `format` is `json`.
_TEXT_METHODS = ("git/diff", "git/patch", "test/read")
_FORMAT_SCHEMA = {
    "enum": ["text", "json"],
    "default": "text",
    "description": "`json` returns the method's result, which is several times as large.",
}
_DEFAULT_PAGE_SIZE = 100


@dataclass(frozen=True)
class Tool:
    """An MCP tool that calls one protocol method."""

    method: Method[Any, Any]
    param_names: Mapping[str, str]
    """Maps each tool argument name to its method param name."""

    @property
    def defaults_to_latest_run(self) -> bool:
        return self.method.name.startswith("test/") and "itemId" in self.param_names

    def build_definition(self, name: str) -> types.Tool:
        schema = self.method.params.model_json_schema()
        required = schema.get("required", [])
        schema["required"] = [argument for argument, param in self.param_names.items() if param in required]
        schema["properties"] = {
            argument: schema["properties"][param] for argument, param in self.param_names.items()
        }
        if self.method.name in _TEXT_METHODS:
            schema["properties"]["format"] = _FORMAT_SCHEMA
        if self.defaults_to_latest_run:
            schema["required"].remove("itemId")
            schema["properties"]["itemId"]["description"] = "From `test_history`. By default, the latest run."
        annotations = types.ToolAnnotations(read_only_hint=True, open_world_hint=name == SEARCH_TOOL)
        return types.Tool(
            name=name, description=self.method.description, input_schema=schema, annotations=annotations
        )

    def build_params(self, arguments: JsonObject) -> tuple[JsonObject, bool]:
        """Return the method params for the tool's `arguments`, and whether the result is to be text.

        Raise INVALID_REQUEST for an unknown argument.
        """
        arguments, is_text = dict(arguments), self.method.name == "search/run"
        if self.method.name in _TEXT_METHODS:
            if (result_format := arguments.pop("format", None)) not in (None, "text", "json"):
                raise WorkbenchError("INVALID_REQUEST", "`format` must be `text` or `json`.")
            is_text = result_format != "json"
        if unknown_names := sorted(arguments.keys() - self.param_names.keys()):
            message = f"There is no argument {unknown_names[0][:80]!a}. This tool takes: {', '.join(self.param_names)}."
            raise WorkbenchError("INVALID_REQUEST", message)
        jsonrpc.require_serializable(arguments)
        # Models often write null for an argument that they intend to omit.
        params = {
            # To JSON Schema, 10.0 is an integer.
            self.param_names[name]: int(value) if isinstance(value, float) and value.is_integer() else value
            for name, value in arguments.items()
            if value is not None
        }
        limit = self.method.params.model_fields.get("limit")
        # A method without a default `limit` would reject a large result instead of paging it.
        return {"limit": _DEFAULT_PAGE_SIZE} | params if limit and limit.default is None else params, is_text


def build_tools() -> dict[str, Tool]:
    tools = {SEARCH_TOOL: Tool(find_method("search/run"), _SEARCH_ARGUMENTS)}
    method_names = [name for name in METHOD_MODULES if name.startswith(_REVIEW_NAMESPACES)]
    for method in map(find_method, [*method_names, *_REVIEW_METHODS]):
        if method.order in (Order.READ, Order.LONG) and not method.needs_trust:
            names = [
                field.alias or name
                for name, field in method.params.model_fields.items()
                if name != "thread_id"
            ]
            tools[method.name.replace("/", "_")] = Tool(method, dict(zip(names, names, strict=True)))
    return tools
