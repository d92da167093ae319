"""Checks our requests and the fake's replies against GitHub's OpenAPI description, which is not kept here."""

import json
import os
import re
from pathlib import Path

import httpx
import pytest
from jsonschema import Draft4Validator

from tests.fakes.sample import run_search

DESCRIPTION = os.environ.get("GITHUB_OPENAPI")
REPOSITORY = "/repos/{owner}/{repo}"
OPERATIONS = [
    *(f"/search/{kind}" for kind in ("repositories", "code", "issues")),
    *(REPOSITORY + rest for rest in ("", "/readme", "/tarball/{ref}", "/commits/{ref}")),
    *(REPOSITORY + rest for rest in ("/git/trees/{tree_sha}", "/contents/{path}")),
]


def convert_nullable(schema):
    """OpenAPI 3.0 says `nullable` where JSON Schema has a null type."""
    return {"anyOf": [{"type": "null"}, schema]} if schema.get("nullable") is True else schema


@pytest.mark.skipif(not DESCRIPTION, reason="GITHUB_OPENAPI does not name api.github.com.json")
def test_the_traffic_matches_githubs_description(start_search_server, github):
    description = json.loads(Path(DESCRIPTION).read_bytes(), object_hook=convert_nullable)

    def resolve_reference(node):
        if "$ref" not in node:
            return node
        _, _, section, name = node["$ref"].split("/")
        return description["components"][section][name]

    def validate_value(value, schema):
        Draft4Validator(schema | {"components": description["components"]}).validate(value)

    github.repositories["beta/half"].fields["size"] = 5_000_000
    github.repositories["beta/half"].issues.append("job queue retries cron scheduling")
    github.repositories["gamma/bare"].former_names.append("gamma/old")
    github.downloads.inject_fault("quay", lambda true: type(true)(200, b"broken"))
    run_search(server := start_search_server(token=True))
    run_search(server, repositories=["gamma/old", "no/such"])
    assert httpx.get(f"{github.api}/search/issues?q=queue", trust_env=False).status_code == 422

    seen = set()
    for request, reply in github.traffic:
        # The address that a 301 names is GitHub's own, and is in no description.
        path = re.sub(r"^/repositories/\d+", "/repos/a/b", request.path.removeprefix(github.prefix))
        template = next(
            one
            for one in OPERATIONS
            if re.fullmatch(re.sub("{.*?}", "[^/]+", re.sub("{path}|{ref}", ".+", one)), path)
        )
        seen.add(template)
        operation = description["paths"][template][request.method.lower()]
        parameters = {
            one["name"]: one
            for one in map(resolve_reference, operation["parameters"])
            if one["in"] == "query"
        }
        assert {name for name, one in parameters.items() if one.get("required")} <= request.query.keys()
        for name, value in request.query.items():
            schema = parameters[name]["schema"]
            validate_value(int(value) if schema["type"] == "integer" else value, schema)
        content = resolve_reference(operation["responses"][str(reply.status)]).get("content", {})
        if not isinstance(reply.body, bytes):
            validate_value(reply.body, content["application/json"]["schema"])
    assert seen == set(OPERATIONS)
