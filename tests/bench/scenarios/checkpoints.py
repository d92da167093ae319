"""Scenarios for the checkpoint timeline."""

from tests.bench.scenarios import register_scenario


@register_scenario("checkpoint/create", "checkpoint/list", "checkpoint/restore", "checkpoint/refs/restore")
def measure_checkpoints(context):
    checkpoint_id = context.call("checkpoint/create")["checkpoint"]["id"]
    context.repo.edit_file()
    context.call_timed("checkpoint/create")
    context.call_timed("checkpoint/list")
    context.call_timed("checkpoint/restore", checkpointId=checkpoint_id)
    context.call_timed("checkpoint/refs/restore", checkpointId=checkpoint_id)
