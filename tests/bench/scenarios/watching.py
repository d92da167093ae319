"""Watching and finding. They come last, because a server keeps watching for minutes after a `file/find`."""

from tests.bench.scenarios import register_scenario


@register_scenario("workspace/watch", "workspace/unwatch")
def measure_watch(context):
    context.call_timed("workspace/watch")
    context.call_timed("workspace/unwatch")


@register_scenario("file/find")
def measure_find(context):
    """Query an abbreviation of a path."""
    context.call_timed("file/find", query=context.repo.edit_file()[::4])
