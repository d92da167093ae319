"""Reads a package manifest line by line: the package's name, how it describes itself, and its dependencies."""

import re
from collections.abc import Iterator

from core.domain.search.gate import grammar
from core.domain.search.gate.findings import WEIGHT_EXPLICIT, WEIGHT_SUFFICIENT, WEIGHT_WEAK, Finding
from core.domain.search.gate.project_names import ProjectNames
from core.domain.search.gate.query import Query

_MAX_LINES = 400
_MAX_LINE_LENGTH = 400
# `key = value`, `"key": value`, `spec.key = value` and `<key>value`, or a TOML table's header.
_FIELD = re.compile(r"""\s*(?:\[+([^\]]*)\]|<(\w+)>|["']?(?:\w+\.)?([\w-]+)["']?\s*[:=])\s*(.*)""")
_NAME = re.compile(
    r"""^[ \t]{0,4}(?:["']?(?:\w+\.)?name["']?\s*[:=]\s*["']|module )([\w@./-]+?)(?:/v\d+)?(?:["']|$)""",
    re.MULTILINE,
)
_DEVELOPMENT = re.compile(r"dev|test|lint|doc|build|script|tool|bench|// indirect", re.IGNORECASE)
_DEPENDENCIES = re.compile(r"dependenc|require|^features", re.IGNORECASE)


def find_package_name(text: str) -> str | None:
    """Return the package name that the manifest `text` declares."""
    return found[1] if (found := _NAME.search(text)) else None


def iter_manifest_findings(path: str, text: str, query: Query, names: ProjectNames) -> Iterator[Finding]:
    """Yield a claim for each match in a description, in keywords and in runtime dependencies."""
    section = "require" if path.endswith(("go.mod", "Gemfile", "requirements.txt")) else ""
    for number, line in enumerate(text.split("\n")[:_MAX_LINES], 1):
        field = _FIELD.match(line := line[:_MAX_LINE_LENGTH])
        key = (field[1] or field[2] or field[3] or "") if field else ""
        if field and (field[1] or field[4].strip() in ("", "[", "{")):
            section = key
        if key in ("description", "summary"):
            weight = WEIGHT_EXPLICIT
        elif {key, section} & {"keywords", "categories", "classifiers"}:
            weight = WEIGHT_SUFFICIENT * 0.75
        elif _DEPENDENCIES.search(section) and not _DEVELOPMENT.search(
            f"{section} {line.partition('//')[2]}"
        ):
            weight = WEIGHT_WEAK
        else:
            continue
        if matches := [group[0] for group in query.find_matches(line)]:
            readings = {grammar.classify_match(line, match, names) for match in matches}
            is_claim = readings <= {"affirmed", "described", "stated"} and not matches[0].is_reversed
            weight *= min(match.closeness for match in matches)
            yield Finding.create_from_matches(
                "claim" if is_claim else "mention", weight, path, (number, number), matches
            )
