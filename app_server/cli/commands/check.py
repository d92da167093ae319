"""List what a reviewer should see in a change: secrets, removed or skipped tests, disabled checks and more.

It runs nothing from the repository, so it needs no trust. By default it checks the uncommitted changes, or
in a worktree all changes since its base.
It exits with 5 if a finding has the severity of --fail-on or a higher one."""

import argparse
from typing import get_args

from app_server.cli.context import open_context
from app_server.cli.finding_output import FINDINGS_EXIT_CODE, format_findings
from app_server.cli.output import Colorizer, print_json
from app_server.cli.turn_summary import resolve_turn
from core.application.findings import finding_service
from core.domain.findings.sarif import build_sarif_log
from core.domain.findings.severity import count_findings_from
from protocol.findings import ReviewCheckParams, Severity

EXAMPLES = [
    "workbench check",
    "workbench check --base origin/main --format sarif > findings.sarif",
    "workbench check --turn 3 --fail-on medium",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--base", metavar="REF", help="commits since the merge base with REF too")
    source.add_argument("--turn", metavar="TURN", help="one Turn's changes, by number or id prefix")
    source.add_argument("--commit", metavar="REF", help="one commit's changes")
    source.add_argument("--staged", action="store_true", help="what the next commit would contain")
    parser.add_argument(
        "--fail-on", choices=[*get_args(Severity), "never"], default="high", help="default: high"
    )
    parser.add_argument("--format", choices=["text", "json", "sarif"], help="default: text")


async def run_command(args: argparse.Namespace) -> int:
    if args.json and args.format not in (None, "json"):
        args.usage_error(f"--json conflicts with --format {args.format}")
    args.json = args.json or args.format == "json"
    async with open_context(args) as context:
        turn = None if args.turn is None else await resolve_turn(context, args.turn)
        params = ReviewCheckParams(
            thread_id=turn.thread_id if turn else context.thread.id,
            scope="staged" if args.staged else "all",
            base=args.base,
            since_base=True,
            commit=args.commit,
            turn_id=turn.id if turn else None,
        )
        result, *pages = [
            page async for page in context.client.iter_pages(finding_service.check_change, params)
        ]
    result.findings += (finding for page in pages for finding in page.findings)
    result.unchecked += (file for page in pages for file in page.unchecked)
    result.next_cursor = None
    if args.format == "sarif":
        print_json(build_sarif_log(result, context.thread.workspace_path))
    elif args.json:
        print_json(result)
    else:
        print(*format_findings(context, result, Colorizer()), sep="\n")
    return (
        FINDINGS_EXIT_CODE
        if args.fail_on != "never" and count_findings_from(result.counts, args.fail_on)
        else 0
    )
