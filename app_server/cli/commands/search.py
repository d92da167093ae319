"""Find projects for a need, with the lines that prove each claim.

It searches GitHub, or the repositories and directories that you name. It needs no key."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from app_server.cli.context import open_client
from app_server.cli.output import escape_control_characters, print_json, print_status_line, write_stderr_line
from app_server.transport import jsonrpc
from core.application.runtime.method import find_method
from core.domain.key_normalization import normalize_keys
from protocol.base import JsonObject, WireModel
from protocol.errors import WorkbenchError
from protocol.limits import MIB
from protocol.paths import to_wire
from protocol.search import SearchFailure, SearchProgress, SearchReport, SearchSpec

EXAMPLES = [
    'workbench search "a Python HTTP client with HTTP/2 and SOCKS proxy support"',
    'workbench search "HTTP/3" --repo encode/httpx --repo jawah/niquests',
    'workbench search "does this code base do rate limiting?" --in .',
]
# Large enough for a whole report, indented.
_MAX_SPEC_FILE_BYTES = 8 * MIB


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("query", nargs="*", metavar="QUERY", help="what you need, in English or Chinese")
    add("--format", choices=["markdown", "json"], help="default: Markdown, which a terminal gets drawn")
    add(
        "--diagnostics",
        action="store_true",
        help="add the spec, all evidence, a decision brief and the trace",
    )
    add(
        "--in",
        dest="paths",
        action="append",
        default=[],
        metavar="PATH",
        help="check this directory, offline",
    )
    add("--repo", action="append", default=[], metavar="OWNER/NAME", help="compare this repository")
    add("--spec", metavar="FILE", help="use this JSON spec, or a saved report's (- for standard input)")
    add("--max-results", type=int, metavar="N", help="default: 3")
    add("--timeout", type=int, metavar="SECONDS", help="default: 120")
    add("--refresh", action="store_true", help="ask the providers again instead of the cache")


async def run_command(args: argparse.Namespace) -> int:
    outcome: SearchReport | SearchFailure
    try:
        outcome = await _run_search(args)
    except WorkbenchError as error:
        if error.code != "SEARCH_FAILED":
            raise
        outcome = SearchFailure.model_validate(error.details)
    if args.json or args.format == "json":
        print_json(outcome)
    elif args.format or not sys.stdout.isatty():
        sys.stdout.buffer.write(outcome.report_markdown.encode())
    else:
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(outcome.report_markdown))
    return int(outcome.status == "failed")


async def _run_search(args: argparse.Namespace) -> SearchReport:
    spec = None if args.spec is None else _read_spec(args.spec, args.directory)
    options = {"spec": spec, "maxResults": args.max_results, "timeoutSeconds": args.timeout}
    params: JsonObject = {name: value for name, value in options.items() if value is not None} | {
        "query": " ".join(args.query),
        "repositories": [name for names in args.repo for name in names.split(",") if name.strip()],
        "diagnostics": args.diagnostics,
        "refresh": args.refresh,
    }
    jsonrpc.require_serializable(params)
    add_project, search = find_method("project/add"), find_method("search/run")
    # A directory that is only searched must not become a project, which would change its trust and its review.
    with tempfile.TemporaryDirectory() as scratch:
        async with open_client(argparse.Namespace(database=Path(scratch, "search.sqlite3"))) as client:
            client.listeners.append(_show_progress)
            directories = [
                to_wire(os.fsencode(os.path.abspath(os.path.join(args.directory, path))))
                for path in args.paths
            ]
            added = [
                await client.call(add_project, add_project.parse_params({"path": path}))
                for path in directories
            ]
            params["projectIds"] = [each.project.id for each in added]
            report: SearchReport = await client.call(search, search.parse_params(params))
    for project in [*report.top_projects, *(report.diagnostics.other_projects if report.diagnostics else [])]:
        project.project_id = None
    return report


def _read_spec(name: str, directory: str) -> object:
    def make_error(problem: str) -> WorkbenchError:
        return WorkbenchError("INVALID_REQUEST", f"The spec {name} {problem}")

    try:
        with open(0 if name == "-" else os.path.join(directory, name), "rb") as file:
            content = file.read(_MAX_SPEC_FILE_BYTES + 1)
        if len(content) > _MAX_SPEC_FILE_BYTES:
            raise make_error(f"exceeds the limit of {_MAX_SPEC_FILE_BYTES // MIB} MiB.")
        document = json.loads(content)
    except (OSError, ValueError, RecursionError) as error:
        raise make_error(f"cannot be read as JSON: {error}") from None
    match document:
        case {"diagnostics": {"requirement": spec}}:
            return spec
        case None | {"reportMarkdown": _}:
            raise make_error("holds no spec. A report has one only if it completed with --diagnostics.")
    return normalize_keys(document, SearchSpec)


def _show_progress(progress: WireModel) -> None:
    """Print a line for each stage in `progress`. On a terminal, also update the line while the stage runs."""
    if not isinstance(progress, SearchProgress):
        return
    line = f"{progress.stage:<15} {progress.status:<9} {progress.message}"
    if progress.status == "running":
        print_status_line(line)
    else:
        print_status_line("")
        write_stderr_line(escape_control_characters(line))
