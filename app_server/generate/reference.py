"""The generator of docs/protocol.md: methods, notifications and types."""

import json
from collections.abc import Iterator
from typing import Any

from app_server.generate.schema import Schema
from core.application.runtime.method import Method, Order

_INTRODUCTION = """\
# Protocol reference

<!-- {notice} -->

[Scripting](scripting.md) describes the transport, paging, paths and errors.
[app-server.schema.json](../protocol/app-server.schema.json) holds the same shapes as JSON Schema.
A `?` marks an optional param. Each method names how it queues behind the earlier requests of its connection
that concern the same project:
"""


def render_reference_page(methods: list[Method[Any, Any]], schema: Schema, notice: str) -> str:
    renderer = _ReferenceRenderer(schema["$defs"])
    lines = [
        _INTRODUCTION.format(notice=notice),
        *(f"- *{_format_order(order)}*: {order.value}" for order in Order),
    ]
    lines += ["", "## Methods"]
    for method in methods:
        lines += renderer.render_method(method)
    lines += ["", "## Notifications", "", "| method | params |", "|---|---|"]
    lines += (
        f"| `{name}` | {renderer.format_type(ref)} |"
        for name, ref in renderer.get_properties("Notifications").items()
    )
    lines += ["", "## Types", *renderer.render_types()]
    return "\n".join(lines) + "\n"


class _ReferenceRenderer:
    """Renders schema definitions as Markdown, and records which types the output links to."""

    def __init__(self, definitions: Schema) -> None:
        self._definitions = definitions
        self._linked_types: list[str] = []

    def get_properties(self, name: str) -> Schema:
        return dict(self._definitions[name].get("properties", {}))

    def render_method(self, method: Method[Any, Any]) -> Iterator[str]:
        requirements = (
            "; needs trust and no active Turn"
            if method.needs_idle
            else "; needs trust"
            if method.needs_trust
            else ""
        )
        yield from (
            "",
            f"### {method.name}",
            "",
            f"{method.description} (*{_format_order(method.order)}*{requirements})",
        )
        for heading, table in (("param", "MethodParams"), ("result", "MethodResults")):
            yield from self._render_fields(heading, _get_ref_name(self.get_properties(table)[method.name]))

    def render_types(self) -> Iterator[str]:
        """Yield a section for each type reachable from the rendered ones (breadth-first search), sorted by
        name.
        """
        sections = {}
        # The list is the search queue: rendering a type appends the types that it links to.
        for name in self._linked_types:
            description = self._definitions[name].get("description")
            intro = ["", " ".join(description.split())] if description else []
            sections[name] = ["", f"### {name}", *intro, *self._render_fields("field", name)]
        for name in sorted(sections):
            yield from sections[name]

    def format_type(self, schema: Schema) -> str:
        """Return the Markdown for the type `schema`, recording each definition that it links to."""
        if "$ref" in schema:
            name = _get_ref_name(schema)
            if name not in self._linked_types:
                self._linked_types.append(name)
            return f"[{name}](#{name.lower()})"
        if choices := schema.get("anyOf") or schema.get("oneOf"):
            return " or ".join(map(self.format_type, choices))
        if "enum" in schema or "const" in schema:
            return ", ".join(
                f"`{json.dumps(value).strip(chr(34))}`" for value in schema.get("enum", [schema.get("const")])
            )
        if "items" in schema:
            return f"list of {self.format_type(schema['items'])}"
        if isinstance(values := schema.get("additionalProperties"), dict):
            return f"map to {self.format_type(values)}"
        if schema.get("maximum", 2**53) < 2**53:
            return f"{schema['type']} {schema.get('minimum', 0):,} to {schema['maximum']:,}"
        return str(schema.get("type", "any"))

    def _render_fields(self, heading: str, name: str) -> Iterator[str]:
        if fields := self.get_properties(name):
            yield from ("", f"| {heading} | type | |", "|---|---|---|")
        for field, schema in fields.items():
            is_optional = field not in self._definitions[name].get("required", ())
            default = (
                f"Default `{json.dumps(schema['default'])}`."
                if is_optional and schema.get("default") not in (None, "", False)
                else ""
            )
            description = " ".join(f"{schema.get('description', '')} {default}".split()).replace("|", "\\|")
            type_text = self.format_type(schema).removesuffix(" or null" if is_optional else "")
            yield f"| `{field}{'?' if is_optional else ''}` | {type_text} | {description} |"


def _format_order(order: Order) -> str:
    return order.name.lower().replace("_", " ")


def _get_ref_name(ref: Schema) -> str:
    return str(ref["$ref"].rpartition("/")[2])
