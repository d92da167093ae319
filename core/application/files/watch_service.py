"""The methods that subscribe a connection to the changes in a workspace."""

import asyncio

from core.adapters.files.confined_directory import ConfinedDirectory
from core.application.files.watch_subscriptions import WatchSubscriptions
from core.application.runtime.context import RequestContext
from core.application.runtime.method import method
from protocol.base import Accepted, ThreadParams
from protocol.watch import WorkspaceWatchResult


@method("workspace/watch")
async def watch_workspace(
    context: RequestContext, params: ThreadParams, watch_subscriptions: WatchSubscriptions
) -> WorkspaceWatchResult:
    """Send `workspace.changed` for every subsequent change, until `workspace/unwatch` or the connection
    closes. The subscription follows the Thread into and out of a worktree. Ignored directories are not
    watched.
    """
    with ConfinedDirectory(context.workspace.root):
        subscriptions = watch_subscriptions.get_subscriptions(context.session)
    subscription = subscriptions.get(params.thread_id)
    if not subscription or subscription.task.done():
        subscription = subscriptions[params.thread_id] = watch_subscriptions.create_subscription(
            context.session, params.thread_id
        )
    return WorkspaceWatchResult(complete=await asyncio.shield(subscription.is_complete))


@method("workspace/unwatch")
async def unwatch_workspace(
    context: RequestContext, params: ThreadParams, watch_subscriptions: WatchSubscriptions
) -> Accepted:
    """Stop sending `workspace.changed` for a Thread. `accepted` is false if this connection was not
    watching it.
    """
    subscription = watch_subscriptions.get_subscriptions(context.session).pop(params.thread_id, None)
    if subscription:
        await subscription.stop_watching()
    return Accepted(accepted=subscription is not None)
