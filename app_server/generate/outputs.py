"""The set of generated files, and the generators of the Python modules among them."""

import importlib
import json
import pkgutil
import re
from pathlib import Path
from types import ModuleType
from typing import Any

import core.application
import protocol
from app_server.generate.reference import render_reference_page
from app_server.generate.schema import build_schema
from core.application.runtime.method import DECLARED_METHODS, Method

ROOT = Path(__file__).parents[2]
_GENERATED_NOTICE = "Written by `make generate` from the `@method` declarations. Do not edit."


def render_generated_files() -> dict[str, str]:
    """Return the content of each generated file, keyed by its path relative to the repository root."""
    for package in (protocol, core.application):
        _import_submodules(package)
    methods = [
        DECLARED_METHODS[name] for name in sorted(DECLARED_METHODS, key=lambda name: ("/" in name, name))
    ]
    schema = build_schema(methods)
    return {
        "protocol/app-server.schema.json": json.dumps(schema, indent=2) + "\n",
        "docs/protocol.md": render_reference_page(methods, schema, _GENERATED_NOTICE),
        "core/application/runtime/method_index.py": _render_method_index(methods),
        "app_server/client/methods.py": _render_client_methods(methods),
    }


def _import_submodules(package: ModuleType) -> None:
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)


def _render_method_index(methods: list[Method[Any, Any]]) -> str:
    rows = "".join(
        f'    "{method.name}": "{method.handler.__module__.removeprefix("core.application.")}",\n'
        for method in methods
    )
    docstring = f'"""Maps each method to its handler module, for lazy import.\n\n{_GENERATED_NOTICE}\n"""'
    return f"{docstring}\n\nMETHOD_MODULES = {{\n{rows}}}\n"


def _render_client_methods(methods: list[Method[Any, Any]]) -> str:
    def get_qualified_name(model: type) -> str:
        return f"{model.__module__}.{model.__name__}"

    modules = sorted({model.__module__ for method in methods for model in (method.params, method.result)})
    rows = "".join(
        f"    {re.sub('/|(?=[A-Z])', '_', method.name).lower()} = RemoteMethod(\n"
        f'        "{method.name}",\n        {get_qualified_name(method.params)},\n'
        f"        {get_qualified_name(method.result)},\n    )\n"
        for method in methods
    )
    return (
        f'"""{_GENERATED_NOTICE}"""\n\n'
        + "".join(f"import {module}\n" for module in modules)
        + "from app_server.client.connection import ClientConnection\n"
        + "from app_server.client.remote import RemoteMethod\n\n\n"
        + f"class Methods(ClientConnection):\n{rows}"
    )
