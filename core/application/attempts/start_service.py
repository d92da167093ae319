"""The handler for `attempt/start`."""

import textwrap
from collections.abc import Sequence

from core.adapters.clock import generate_id
from core.adapters.store.database import Database
from core.adapters.tasks import gather_all
from core.application.attempts.requests import call_method, to_attempt_error
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.records import get_thread
from core.application.turns.agents.prompt_content import get_image, validate_prompt
from core.application.turns.agents.registry import get_launch_config
from core.application.turns.turn_service import start_turn
from core.application.worktree.create_service import create_worktree
from protocol.attempt import AttemptStartParams, AttemptStartResult, StartedAttempt
from protocol.errors import WorkbenchError
from protocol.thread import Thread
from protocol.turn import TurnStartParams
from protocol.worktree import WorktreeCreateParams

_MAX_SUBJECT_CHARS = 60


@method("attempt/start", Order.LONG, needs_trust=True)
async def start_attempts(context: RequestContext, params: AttemptStartParams) -> AttemptStartResult:
    """Send one prompt to several agents. Each gets a child Thread with its own worktree, which starts from the last
    commit, and the options that this Thread has selected for that agent. Each Turn starts when its worktree's setup has
    ended, and the response waits for that. The request fails only if no worktree was created; a later failure is
    that attempt's `error`."""
    validate_prompt(context.database, _build_turn_params(params, params.thread_id, None, params.image_ids))
    for agent in params.agents:
        get_launch_config(agent)
    existing = context.database.attempts.list_group(context.workspace.project_id, params.message_id)
    attempts: list[StartedAttempt] = []
    for index, (agent, title) in enumerate(zip(params.agents, _build_titles(params), strict=True)):
        attempt = StartedAttempt(agent=agent, thread=None, turn_id=None, error=None)
        try:
            if index in existing:
                attempt.thread = get_thread(context.database, existing[index])
            else:
                attempt.thread = await _create_attempt(context, params, index, title)
        except (WorkbenchError, OSError) as error:
            if not attempts:
                raise
            attempt.error = to_attempt_error(error)
        attempts.append(attempt)
    if params.send_prompt:
        await gather_all(_send_prompt(context, params, attempt) for attempt in attempts)
    return AttemptStartResult(group_id=params.message_id, attempts=attempts)


def _build_titles(params: AttemptStartParams) -> list[str]:
    """Return a distinct title for each agent. Its name comes first, since a narrow list truncates the end."""
    first_line = params.prompt.strip().partition("\n")[0][: 10 * _MAX_SUBJECT_CHARS]
    shortened = textwrap.shorten(first_line, _MAX_SUBJECT_CHARS, placeholder="…")
    subject = params.title or (first_line[:_MAX_SUBJECT_CHARS] if shortened == "…" else shortened)
    titles = []
    for index, agent in enumerate(params.agents):
        number = f" {params.agents[: index + 1].count(agent)}" if params.agents.count(agent) > 1 else ""
        titles.append(f"{agent}{number}: {subject[:800]}")
    return titles


async def _create_attempt(
    context: RequestContext, params: AttemptStartParams, index: int, title: str
) -> Thread:
    """Create the Thread and worktree for the agent at `index` of `params.agents`."""
    database, agent = context.database, params.agents[index]
    create_params = WorktreeCreateParams(
        thread_id=params.thread_id, fork=True, title=title, branch_from_title=True, base=params.base
    )
    thread = (await call_method(context, create_worktree, create_params)).thread
    with database.transaction():
        database.attempts.insert_attempt(thread.id, params.message_id, index)
        if profile := database.agent_profiles.find_in_thread(params.thread_id, agent):
            database.agent_profiles.replace_in_thread(thread.id, agent, profile)
    return thread


async def _send_prompt(context: RequestContext, params: AttemptStartParams, attempt: StartedAttempt) -> None:
    """Start the Turn of `attempt`, and set its `turn_id` or its `error`."""
    if attempt.thread is None:
        return
    database, thread_id = context.database, attempt.thread.id
    try:
        turn = database.turns.find_by_message_id(thread_id, params.message_id)
        if turn is None and attempt.thread.worktree_path is None:
            raise WorkbenchError(
                "CONFLICT", "This attempt's worktree was removed.", reason="worktree_missing"
            )
        if turn is None:
            # Inside `turn/start`, this wait would hold up the requests that are queued behind it.
            await context.workspaces.wait_for_setup(thread_id)
            image_ids = _copy_images(database, params, thread_id)
            turn_params = _build_turn_params(params, thread_id, attempt.agent, image_ids)
            turn = (await call_method(context, start_turn, turn_params)).turn
        attempt.turn_id, attempt.thread = turn.id, get_thread(database, thread_id)
    except (WorkbenchError, OSError) as error:
        attempt.error = to_attempt_error(error)


def _copy_images(database: Database, params: AttemptStartParams, thread_id: str) -> list[str]:
    """Copy the prompt's images to the Thread `thread_id`, and return the ids of the copies."""
    copies = [
        get_image(database, params.thread_id, image_id).model_copy(update={"id": generate_id("img")})
        for image_id in params.image_ids
    ]
    with database.transaction():
        return [database.prompt_images.insert(image, thread_id=thread_id).id for image in copies]


def _build_turn_params(
    params: AttemptStartParams, thread_id: str, agent: str | None, image_ids: Sequence[str]
) -> TurnStartParams:
    return TurnStartParams(
        thread_id=thread_id,
        prompt=params.prompt,
        message_id=params.message_id,
        agent=agent,
        image_ids=list(image_ids),
    )
