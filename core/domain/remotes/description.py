"""Words the description of a pull request. It states only what the evidence shows."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from core.domain.findings.report import CheckReport
from core.domain.findings.secrets.scanner import scan_secrets
from protocol.testing import TestRun

MAX_LISTED_COMMITS = 30
MAX_QUOTED_TURNS = 8
_MAX_LISTED_FINDINGS = 30
_MAX_LISTED_RUNS = 10
_MAX_QUOTE_CHARS = 2000
_MAX_LINE_CHARS = 300
# A shorter prompt, such as "Fix it", also occurs in text that does not quote it.
_MIN_PROMPT_LINE_CHARS = 20
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>]")


class TurnText(NamedTuple):
    prompt: str
    # The agent's last message. Empty if there is none.
    reply: str


class TestEvidence(NamedTuple):
    """The latest run of each test command, and the state of the workspace now."""

    runs: Sequence[TestRun]
    tree_state: str | None
    has_uncommitted_changes: bool


def format_description(
    subjects: Sequence[str],
    commit_count: int,
    turns: Sequence[TurnText],
    tests: TestEvidence,
    report: CheckReport,
) -> str:
    """Return Markdown for commits with `subjects`, oldest first. It contains no prompt of `turns`."""
    prompts = [turn.prompt for turn in turns]
    replies = [_quote_text(_remove_prompts(turn.reply, prompts)) for turn in turns if turn.reply.strip()]
    sections = {
        "Commits": _format_list(map(_escape_markdown, subjects), commit_count),
        "What the agent reported": "\n\n".join(replies),
        "Tests": _format_tests(tests),
        "Findings": _format_findings(report),
    }
    return "\n\n".join(f"## {heading}\n\n{text}" for heading, text in sections.items() if text) + "\n"


def format_prompts(turns: Sequence[TurnText]) -> str:
    """Return a section that quotes the prompts of `turns`, to append to a description."""
    return (
        "\n## Prompts\n\n" + "\n\n".join(_quote_text(turn.prompt) for turn in turns) + "\n" if turns else ""
    )


def _format_tests(tests: TestEvidence) -> str:
    if not tests.runs:
        return "No test run is recorded for this change."
    lines = []
    for run in tests.runs[:_MAX_LISTED_RUNS]:
        if run.tree_state is None or tests.tree_state is None:
            freshness = "It is not known whether files changed after this run."
        elif run.tree_state != tests.tree_state:
            freshness = "**Stale:** files changed after this run."
        elif tests.has_uncommitted_changes:
            freshness = "**It ran with uncommitted changes** that are not in this pull request."
        else:
            freshness = "It ran on this exact code."
        selection = " Only selected tests ran." if run.partial else ""
        lines.append(
            f"{'' if run.passed else '**Failed:** '}{_escape_markdown(run.summary)}.{selection} {freshness}"
        )
    return _format_list(lines, len(tests.runs))


def _format_findings(report: CheckReport) -> str:
    # The location of a secret would lead readers to it.
    findings = report.list_open_findings()
    lines = [
        f"{finding.severity}: a possible secret"
        if finding.kind == "secret"
        else f"{finding.severity}: {_escape_markdown(finding.path)}:{finding.line}. {finding.message}"
        for finding in findings[:_MAX_LISTED_FINDINGS]
    ]
    counts = report.count_findings()
    notes = [
        f"{label}: {count:,}."
        for label, count in (("Dismissed", counts.dismissed), ("Files not fully checked", counts.unchecked))
        if count
    ]
    listing = _format_list(lines, len(findings)) or "Workbench has no open findings in these commits."
    return "\n\n".join([listing, *notes])


def _format_list(lines: Iterable[str], total_count: int) -> str:
    items = list(lines)
    if total_count > len(items):
        items.append(f"and {total_count - len(items):,} more")
    return "\n".join(f"- {item}" for item in items)


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(text[:_MAX_LINE_CHARS].split()))


def _remove_prompts(reply: str, prompts: Iterable[str]) -> str:
    """Return `reply` without the lines of `prompts` that it repeats."""
    for line in (line.strip() for prompt in prompts for line in prompt.splitlines()):
        if len(line) >= _MIN_PROMPT_LINE_CHARS:
            reply = reply.replace(line, "(prompt omitted)")
    return reply


def _quote_text(text: str) -> str:
    """Return the start of `text` as a block quote, or a note if it contains a secret."""
    if scan_secrets(text):
        return "> (Omitted: it contains what looks like a secret.)"
    text = text.strip()
    if len(text) > _MAX_QUOTE_CHARS:
        text = text[:_MAX_QUOTE_CHARS] + "…"
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())
