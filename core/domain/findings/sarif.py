"""Converts findings to a SARIF 2.1.0 log."""

from urllib.parse import quote

from protocol.base import JsonObject
from protocol.findings import Finding, ReviewCheckResult, Severity, UncheckedFile
from protocol.paths import from_wire
from protocol.version import PRODUCT_VERSION

_SCHEMA_URI = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT_ID = "SRCROOT"
_LEVELS: dict[Severity, str] = {"high": "error", "medium": "warning", "low": "note"}


def build_sarif_log(result: ReviewCheckResult, workspace_path: str) -> JsonObject:
    """Return the log for all pages in `result`, whose paths are relative to the absolute `workspace_path`."""
    kinds = sorted({finding.kind for finding in result.findings})
    rules = [
        {"id": kind, "shortDescription": {"text": kind.replace("_", " ").capitalize()}} for kind in kinds
    ]
    invocation = {
        "executionSuccessful": True,
        "toolExecutionNotifications": list(map(_build_notification, result.unchecked)),
    }
    run = {
        "tool": {"driver": {"name": "Workbench", "version": PRODUCT_VERSION, "rules": rules}},
        "originalUriBaseIds": {_ROOT_ID: {"uri": f"file://{_quote_path(workspace_path).rstrip('/')}/"}},
        "invocations": [invocation],
        "results": [_build_result(finding, kinds.index(finding.kind)) for finding in result.findings],
    }
    return {"$schema": _SCHEMA_URI, "version": "2.1.0", "runs": [run]}


def _build_result(finding: Finding, rule_index: int) -> JsonObject:
    # A region refers to the new version of a file, where a deleted line has no position.
    is_old = finding.side == "old"
    suffix = f" (line {finding.line} of the old version)" * is_old
    return {
        "ruleId": finding.kind,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": {"text": _escape_message(finding.message) + suffix},
        "locations": [_build_location(finding.path, None if is_old else finding.line)],
        "partialFingerprints": {"findingId/v1": finding.id},
    }


def _build_notification(file: UncheckedFile) -> JsonObject:
    return {
        "level": "warning",
        "message": {"text": _escape_message(f"Not fully checked. {file.message}")},
        "locations": [_build_location(file.path, None)],
    }


def _build_location(path: str, line: int | None) -> JsonObject:
    region = {"region": {"startLine": line}} if line else {}
    return {
        "physicalLocation": {"artifactLocation": {"uri": _quote_path(path), "uriBaseId": _ROOT_ID}, **region}
    }


def _escape_message(text: str) -> str:
    """Escape what SARIF would read as a placeholder, `{0}`, or as a link, `[text](uri)`."""
    text = text.replace("{", "{{").replace("}", "}}")
    return text.replace("[", r"\[").replace("]", r"\]") if "](" in text else text


def _quote_path(path: str) -> str:
    return quote(from_wire(path))
