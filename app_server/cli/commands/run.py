"""Run an agent as a Turn, which can then be tested, checked, reviewed and reverted.

A command inherits the terminal. An agent that takes hooks gets one Turn for each prompt; see `workbench hooks`.
--agent prompts an ACP agent instead. Given several times, each agent works in its own worktree.
An open Inspector shows the Turn as it runs.
Workbench's own lines go to standard error. With --json, standard output holds only the report, and the
agent's output goes to standard error.

exit status: 0 passed, 5 findings, 6 tests failed, 7 tests were removed or skipped, 8 the ACP agent failed,
9 not fully reverted, 124 timed out, 130 interrupted. A command that fails passes its own status on."""

import argparse
import math
import os
import shlex
import signal
import sys
from typing import get_args

from app_server.cli.context import CommandContext, open_context
from app_server.cli.output import print_json, print_notice
from app_server.cli.run.acp_agent import AcpAgent
from app_server.cli.run.command_agent import CommandAgent
from app_server.cli.run.report import RunPrinter, build_json_report, get_exit_status
from app_server.cli.runner_output import LiveOutput
from core.application.supervision.outcome import RunPolicy
from core.application.supervision.supervisor import supervise_run
from core.application.testing import testing_service
from core.application.testing.commands import find_nearest_command
from core.application.turns.agents.registry import get_launch_config
from protocol.base import ThreadParams
from protocol.findings import Severity
from protocol.limits import MAX_PROMPT_BYTES
from protocol.paths import from_wire, to_wire
from protocol.turn import TurnStartParams

EXAMPLES = [
    "workbench run -- claude",
    "workbench run --worktree -m 'Fix the flaky test' -- codex exec 'Fix tests/test_queue.py'",
    "workbench run -- npx eslint --fix .",
    "workbench run --agent claude --approve edits --test --check --retries 2 'Fix the queue'",
    "workbench run --agent claude --agent codex --approve all --test 'Fix the queue'",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-m", "--message", metavar="TEXT", help="the Turn's title; default: the command")
    parser.add_argument("-w", "--worktree", action="store_true", help="run in a new worktree and Thread")
    parser.add_argument("--agent", action="append", metavar="NAME", help="an ACP agent; may be repeated")
    parser.add_argument(
        "--approve",
        choices=["edits", "all"],
        help="grant these requests of an ACP agent; others are asked on a terminal, and else denied",
    )
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="the agent's time for each prompt")
    parser.add_argument("--test", action="store_true", help="fail if tests fail, or are removed or skipped")
    parser.add_argument("--test-command", metavar="ID", help="from `workbench test --list`; implies --test")
    parser.add_argument("--check", action="store_true", help="fail if the change has findings")
    parser.add_argument("--fail-on", choices=get_args(Severity), help="default: high; implies --check")
    parser.add_argument(
        "--retries", type=int, default=0, metavar="N", help="send failures and findings back up to N times"
    )
    parser.add_argument("--revert-on-fail", action="store_true", help="revert the run's Turns if it fails")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="-- COMMAND | PROMPT")
    parser.usage = (
        "%(prog)s [options] -- COMMAND [ARGUMENT ...]\n       %(prog)s [options] --agent NAME PROMPT"
    )
    parser.set_defaults(parse_more_options=parser.parse_args)


async def run_command(args: argparse.Namespace) -> int:
    words = _parse_operands(args)
    text = _read_prompt(args, words) if args.agent else to_wire(os.fsencode(shlex.join(words)))[:4096]
    title = to_wire(os.fsencode(args.message)) if args.message else None
    async with open_context(args) as context:
        policy = await _build_policy(context, args)
        if len(args.agent or ()) > 1:
            from app_server.cli.run.attempts import run_attempts

            return await run_attempts(context, args, policy, text, title and title[:200])
        if args.agent:
            # An unknown name must not cost a worktree or a test run.
            get_launch_config(args.agent[0])
        if args.worktree:
            context = await _create_worktree_context(context, (title or text)[:200])
        printer = RunPrinter(context, as_json=args.json)
        params = TurnStartParams(
            thread_id=context.thread.id,
            prompt=text if args.agent else title or text,
            message_id=os.urandom(12).hex(),
            agent=args.agent[0] if args.agent else None,
            command=None if args.agent else text,
        )
        agent = (
            AcpAgent(context, args, printer, params)
            if args.agent
            else CommandAgent(context, args, words, params)
        )
        context.client.listeners.append(LiveOutput(uses_stderr=True))
        report = await supervise_run(context.client, context.thread.id, policy, agent.run_prompt, printer)
        # Without these options a command's status is the whole outcome.
        has_outcome = bool(args.agent or args.timeout) or policy != RunPolicy()
        if args.json:
            print_json(await build_json_report(context, report))
            # An interrupt ends this process by its signal, without flushing.
            sys.stdout.flush()
        else:
            await printer.print_turn_summary(report, names_directory=args.worktree)
            if has_outcome:
                printer.print_outcome(report, names_directory=args.worktree)
    if isinstance(agent, CommandAgent) and agent.return_code == -signal.SIGINT:
        # A shell stops its script only if this process is also terminated by SIGINT.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    return get_exit_status(report) if has_outcome else report.exit_status or 0


def _parse_operands(args: argparse.Namespace) -> list[str]:
    """Return the command or the words of the prompt. Exit with a usage error if the options conflict."""
    words: list[str] = args.command
    if args.agent and len(words) > 1 and words[0] != "--":
        # Options may follow a prompt, unlike a command.
        words = [words[0], *args.parse_more_options(words[1:], args).command]
    words = words[1:] if words[:1] == ["--"] else words
    if not args.agent and not words:
        args.usage_error("name a command to run, after --")
    if args.agent and (len(words) > 1 or not (words or args.message)):
        args.usage_error("--agent takes one prompt: quote it, or pass - to read standard input")
    if args.approve and not args.agent:
        args.usage_error("--approve needs --agent; a command asks for permission itself")
    if args.timeout is not None and not 0 < args.timeout < math.inf:
        args.usage_error(f"--timeout must be a positive number, not {args.timeout:g}")
    if args.retries < 0:
        args.usage_error(f"--retries must be at least 0, not {args.retries}")
    if args.retries and not (args.test or args.test_command or args.check or args.fail_on):
        args.usage_error("--retries needs --test or --check, whose failures it sends back")
    return words


def _read_prompt(args: argparse.Namespace, words: list[str]) -> str:
    """Return the prompt from `words`, from standard input for `-`, or else from `--message`."""
    if words == ["-"]:
        # One more byte than the limit lets the server refuse a longer prompt.
        return to_wire(sys.stdin.buffer.read(MAX_PROMPT_BYTES + 1))
    return to_wire(os.fsencode(words[0] if words else args.message))


async def _build_policy(context: CommandContext, args: argparse.Namespace) -> RunPolicy:
    command_id = args.test_command
    if args.test and not command_id:
        params = ThreadParams(thread_id=context.thread.id)
        discovered = await context.client.call(testing_service.list_commands, params)
        command_id = find_nearest_command(discovered.commands, context.to_workspace_path(".")).id
    min_severity: Severity | None = args.fail_on or ("high" if args.check else None)
    return RunPolicy(command_id, min_severity, args.retries, args.revert_on_fail)


async def _create_worktree_context(context: CommandContext, title: str) -> CommandContext:
    """Create a worktree and return a context for the corresponding directory in it, or for its root."""
    from app_server.cli.commands.worktree import create_worktree

    thread = (await create_worktree(context, title)).thread
    print_notice(f"working in {thread.workspace_path}")
    directory = os.path.normpath(os.path.join(thread.workspace_path, context.to_workspace_path(".")))
    return context._replace(
        thread=thread, directory=directory if os.path.isdir(from_wire(directory)) else thread.workspace_path
    )
