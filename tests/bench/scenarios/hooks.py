"""The hooks of terminal agents."""

from tests.bench.scenarios import register_scenario


@register_scenario("hook/report")
def measure_hook_report(context):
    """Time a prompt, which takes a checkpoint."""
    report = {
        "agent": "claude",
        "cwd": str(context.repo.path),
        "payload": {"session_id": "s", "prompt": "Work"},
    }
    context.call_timed("hook/report", event="UserPromptSubmit", **report)
    context.call("hook/report", event="Stop", **report)


@register_scenario("hooks/install", "hooks/status", "hooks/uninstall")
def measure_installation(context):
    context.call_timed("hooks/install", agents=["claude"])
    context.call_timed("hooks/status")
    context.call_timed("hooks/uninstall")
