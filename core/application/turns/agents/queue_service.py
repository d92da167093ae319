"""Handlers of the `queue/*` methods: follow-up prompts that wait for the active Turn."""

from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.records import get_thread, require_unarchived
from core.application.turns.agents.prompt_content import validate_prompt
from core.application.turns.agents.prompt_queue import PromptQueue
from core.application.turns.agents.registry import get_launch_config
from core.domain.paging import take_page
from protocol.agent import MAX_QUEUED_PROMPTS, QueueAddParams, QueuedPrompt, QueueRemoveParams, QueueResult
from protocol.base import Accepted, ThreadParams
from protocol.errors import WorkbenchError
from protocol.limits import KIB, MAX_PAGE_BYTES


@method("queue/add", Order.CHANGE, needs_trust=True)
def add_prompt(context: RequestContext, params: QueueAddParams, prompt_queue: PromptQueue) -> QueueResult:
    """Queue a prompt, and resume the queue. Each prompt starts a Turn once the workspace is idle. A Turn that fails
    or is stopped pauses the queue. A `thread.updated` event accompanies every change."""
    database, thread_id = context.database, params.thread_id
    validate_prompt(database, params)
    get_launch_config(params.agent)
    prompt = QueuedPrompt(**params.model_dump(by_alias=False, exclude={"thread_id"}))
    with database.transaction():
        require_unarchived(get_thread(database, thread_id))
        queued = list(database.queued_prompts.iter_in_thread(thread_id))
        is_repeated = database.turns.find_by_message_id(thread_id, params.message_id) or any(
            other.message_id == params.message_id for other in queued
        )
        if not is_repeated:
            if take_page([*queued, prompt], MAX_QUEUED_PROMPTS)[1]:
                raise WorkbenchError(
                    "CONFLICT",
                    f"The queue is full; the limit is {MAX_QUEUED_PROMPTS} prompts and {MAX_PAGE_BYTES // KIB} KiB.",
                )
            database.queued_prompts.insert(prompt, thread_id=thread_id)
    prompt_queue.schedule_prompts(context)
    return prompt_queue.read_queue(thread_id)


@method("queue/list")
def list_prompts(context: RequestContext, params: ThreadParams, prompt_queue: PromptQueue) -> QueueResult:
    """List a Thread's queued prompts."""
    get_thread(context.database, params.thread_id)
    return prompt_queue.read_queue(params.thread_id)


@method("queue/remove", Order.CHANGE)
async def remove_prompt(
    context: RequestContext, params: QueueRemoveParams, prompt_queue: PromptQueue
) -> Accepted:
    """Remove a queued prompt. `accepted` is false if it is not queued, as when it has just been sent."""
    get_thread(context.database, params.thread_id)
    return Accepted(accepted=await prompt_queue.remove_prompt(params.thread_id, params.message_id))


@method("queue/resume", Order.CHANGE, needs_trust=True)
async def resume_queue(
    context: RequestContext, params: ThreadParams, prompt_queue: PromptQueue
) -> QueueResult:
    """Resume a paused queue. If its first prompt cannot start a Turn, this fails as `turn/start` does."""
    await prompt_queue.send_first_prompt(context)
    prompt_queue.schedule_prompts(context)
    return prompt_queue.read_queue(params.thread_id)
