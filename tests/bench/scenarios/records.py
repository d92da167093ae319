"""The connection, projects, Threads, settings and searches. None depends on the repository's size."""

import shutil

from tests.bench.scenarios import register_scenario
from tests.fakes.sample import QUERY


@register_scenario("initialize", "shutdown")
def measure_lifecycle(context):
    """Time `initialize` from the start of the process."""
    client = context.measure_call("initialize", context.entry_point.start_another)
    if context.entry_point.supports_method("shutdown"):
        context.measure_call("shutdown", lambda: client.call("shutdown"))
    client.close()


@register_scenario("project/add", "project/list", "project/read", "project/update", "project/remove")
def measure_projects(context):
    project_id = context.call_timed("project/add", path=str(context.bench.create_directory()))["project"][
        "id"
    ]
    context.call_timed("project/list")
    context.call_timed("project/read", projectId=project_id)
    context.call_timed("project/update", projectId=project_id, displayName="Name")
    context.call_timed("project/remove", projectId=project_id)


@register_scenario("project/clone")
def measure_clone(context):
    """Clone a small project from the fake GitHub."""
    directory = context.bench.create_directory() / "clone"
    cloned = context.call_timed("project/clone", url=f"{context.github.url}/acme-/quay", path=str(directory))
    context.call("project/remove", projectId=cloned["project"]["id"])
    shutil.rmtree(directory)


@register_scenario(
    *("thread/start", "thread/list", "thread/read", "thread/rename", "thread/resume"),
    *("event/replay", "thread/fork", "thread/archive", "thread/delete", "workspace/open"),
    *("thread/attention", "thread/acknowledge"),
)
def measure_threads(context):
    thread_id = context.call_timed("thread/start", title="Title")["thread"]["id"]
    context.call_timed("thread/list")
    context.call_timed("thread/attention")
    context.call_timed("thread/acknowledge", threadId=thread_id)
    context.call_timed("thread/read", threadId=thread_id)
    context.call_timed("thread/rename", threadId=thread_id, title="Another title")
    context.call_timed("thread/resume", sessionId=thread_id)
    context.call_timed("event/replay", threadId=thread_id)
    child_id = context.call_timed("thread/fork", threadId=thread_id)["thread"]["id"]
    context.call_timed("thread/archive", threadId=child_id)
    context.call_timed("thread/delete", threadId=child_id)
    context.call("thread/delete", threadId=thread_id)
    context.call_timed("workspace/open", path=str(context.repo.path))


@register_scenario("settings/update", "settings/read", "agent/list", "server/doctor")
def measure_settings(context):
    context.call_timed("settings/update", llmModel="model")
    context.call_timed("settings/read")
    context.call("settings/update", llmModel=None)
    context.call_timed("agent/list")
    context.call_timed("server/doctor")


@register_scenario("search/run", "search/list")
def measure_search(context):
    """Search five small projects on a fake GitHub without latency. Later rounds hit the cache."""
    context.github.used.clear()
    context.call_timed("search/run", query=QUERY, threadId=context.entry_point.server.thread_id)
    context.call_timed("search/list")
