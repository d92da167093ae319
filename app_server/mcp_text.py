"""The results of MCP tools as compact text, which costs an agent a fraction of their JSON."""

from collections.abc import Iterator

from core.domain.testing.prompt import format_test_prompt
from protocol.git import FileDiff, GitDiffResult
from protocol.patch import GitPatchResult
from protocol.testing import TestRunResult

_LINE_MARKERS = {"context": " ", "addition": "+", "deletion": "-", "meta": ""}
# The escapes that keep a path on one line.
_PATH_ESCAPES = {code: f"\\{code:03o}" for code in range(0x20)} | {ord('"'): '\\"', ord("\\"): "\\\\"}


def format_diff_page(page: GitDiffResult) -> str:
    """Return `page` as a unified diff. A line that starts with `#` is a note, and not part of any file."""
    lines = [line for file in page.files for line in _iter_file_lines(file)]
    lines += (f"# Git cannot read {_quote_path(path)}." for path in page.unreadable)
    return "".join(f"{line}\n" for line in [*lines, *_format_cursor(page.next_cursor)]) or "# No changes.\n"


def format_patch_page(page: GitPatchResult) -> str:
    notes = [f"# The patch lacks {_quote_path(file.path)}: {file.reason}." for file in page.omitted]
    notes += [f"# It lacks {page.omitted_count:,} files in all."] * (page.omitted_count > len(page.omitted))
    notes += (f"# Git cannot read {_quote_path(path)}." for path in page.unreadable)
    notes += _format_cursor(page.next_cursor)
    separator = "\n" * bool(notes and page.patch and not page.patch.endswith("\n"))
    return page.patch + separator + "".join(f"{note}\n" for note in notes) or "# No changes.\n"


def format_test_run(run: TestRunResult, *, is_stale: bool) -> str:
    """Return the summary of `run`, its comparison with the baseline, and its failures."""
    lines = [run.item.summary, f"itemId: {run.item.id}, finished at {run.item.created_at}"]
    lines += ["Stale: the files have changed since this run."] * is_stale
    lines += ["Only selected tests ran."] * run.partial
    if comparison := run.comparison:
        lines.append(f"Since the last full run before the change: {comparison.summary or 'no difference'}")
        lines += (f"- {change.kind}: {change.name}" for change in comparison.changes)
        if sum(count for _, count in comparison.counts) > len(comparison.changes):
            lines.append("`test_compare` lists the rest.")
    return "\n\n".join(filter(None, ["\n".join(lines), format_test_prompt(run)]))


def _iter_file_lines(file: FileDiff) -> Iterator[str]:
    old_path, new_path = _quote_path(f"a/{file.original_path or file.path}"), _quote_path(f"b/{file.path}")
    yield f"diff --git {old_path} {new_path}"
    if not (file.old_mode and file.new_mode):
        yield f"new file mode {file.new_mode}" if file.new_mode else f"deleted file mode {file.old_mode}"
    if file.original_path:
        yield f"rename from {_quote_path(file.original_path)}\nrename to {_quote_path(file.path)}"
    if file.binary:
        yield f"Binary files {old_path} and {new_path} differ"
    if file.hunks:
        yield f"--- {old_path if file.old_mode else '/dev/null'}\n+++ {new_path if file.new_mode else '/dev/null'}"
    for hunk in file.hunks:
        yield f"@@ -{hunk.old_start},{hunk.old_lines} +{hunk.new_start},{hunk.new_lines} @@ {hunk.heading}".rstrip()
        for line in hunk.lines:
            suffix = " [truncated]" if line.get("cut") else "\r" if line.get("crlf") else ""
            yield _LINE_MARKERS[line["kind"]] + line["text"] + suffix
    yield from (f"# {note}" for note in file.notes)
    if file.continues:
        yield "# This file continues on the next page."


def _quote_path(path: str) -> str:
    escaped = path.translate(_PATH_ESCAPES)
    return path if escaped == path else f'"{escaped}"'


def _format_cursor(cursor: str | None) -> list[str]:
    return [f"# For the next page, repeat the call with cursor: {cursor}"] if cursor else []
