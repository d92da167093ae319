"""The setup and run commands."""

from tests.bench.scenarios import register_scenario
from tests.support.server import wait_until


@register_scenario("setup/commands", "setup/configure", "setup/run", "setup/read", "setup/skip")
def measure_setup(context):
    context.call_timed("setup/commands")
    context.call_timed("setup/configure", setupCommand="true")
    context.call_timed("setup/run")
    wait_until(lambda: context.call("setup/read")["status"] != "running")
    context.call_timed("setup/read")
    context.call_timed("setup/skip")
    context.call("setup/configure", setupCommand="")


@register_scenario("run/start", "run/stop")
def measure_run_command(context):
    context.call("setup/configure", runCommand="sleep 600")
    context.call_timed("run/start")
    context.call_timed("run/stop")
    context.call("setup/configure", runCommand="")
