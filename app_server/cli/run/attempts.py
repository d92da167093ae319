"""Sends one prompt to several agents, each in a worktree of its own, and prints their comparison."""

import argparse
import os

from app_server.cli.attempts import print_attempts, read_attempts
from app_server.cli.context import CommandContext
from app_server.cli.output import print_json, print_notice
from app_server.cli.run.acp_agent import AcpAgent
from app_server.cli.run.report import RunPrinter, build_json_report
from core.adapters.tasks import gather_all
from core.application.attempts import start_service
from core.application.supervision.outcome import RunPolicy
from core.application.supervision.supervisor import supervise_run
from protocol.attempt import AttemptStartParams, StartedAttempt
from protocol.base import JsonObject
from protocol.errors import WorkbenchError
from protocol.turn import TurnStartParams


async def run_attempts(
    context: CommandContext, args: argparse.Namespace, policy: RunPolicy, prompt: str, title: str | None
) -> int:
    """Supervise one attempt for each `--agent`, concurrently. Return 0 if any passes, or else the first's status."""
    params = AttemptStartParams(
        thread_id=context.thread.id,
        prompt=prompt,
        message_id=os.urandom(12).hex(),
        agents=args.agent,
        title=title,
        send_prompt=False,
    )
    started = await context.client.call(start_service.start_attempts, params)
    reports = await gather_all(
        _supervise_attempt(context, args, policy, params, attempt) for attempt in started.attempts
    )
    attempts = await read_attempts(context, started.group_id)
    if args.json:
        print_json({"groupId": started.group_id, "runs": reports, "attempts": attempts})
    else:
        print_attempts(attempts)
        print_notice("`workbench worktree keep BRANCH` keeps one attempt, and cleans the others.")
    statuses: list[int] = [report["exitStatus"] for report in reports]
    return 0 if 0 in statuses else statuses[0]


async def _supervise_attempt(
    parent: CommandContext,
    args: argparse.Namespace,
    policy: RunPolicy,
    params: AttemptStartParams,
    attempt: StartedAttempt,
) -> JsonObject:
    """Return the JSON report of `attempt`. Its failure, such as that of its setup, does not stop the others."""
    thread = attempt.thread
    context = parent._replace(thread=thread, directory=thread.workspace_path) if thread else parent
    printer = RunPrinter(
        context, as_json=args.json, label=thread.title.partition(": ")[0] if thread else attempt.agent
    )
    try:
        if attempt.error:
            raise WorkbenchError(attempt.error.code, attempt.error.message)
        printer.report_step(f"working in {context.thread.workspace_path}")
        turn_params = TurnStartParams(
            thread_id=context.thread.id,
            prompt=params.prompt,
            message_id=params.message_id,
            agent=attempt.agent,
        )
        agent = AcpAgent(context, args, printer, turn_params)
        report = await supervise_run(context.client, context.thread.id, policy, agent.run_prompt, printer)
    except WorkbenchError as error:
        printer.report_step(error.message)
        return {"agent": attempt.agent, "outcome": "error", "exitStatus": 1, "error": error.message}
    printer.print_outcome(report, names_directory=True)
    return {"agent": attempt.agent} | await build_json_report(context, report)
