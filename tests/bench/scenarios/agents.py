"""An agent's options, images and queued prompts."""

import os

from tests.bench.scenarios import register_scenario
from tests.support.turns import AGENT_COMMAND


def _add_agent(context):
    agent = {"command": AGENT_COMMAND, "env": {"AGENT_TRAITS": "options commands"}}
    context.call("settings/update", agents={"configurable": agent})


@register_scenario("agent/probe", "agent/read", "agent/configure", "image/add", "image/read")
def measure_agent_profile(context):
    _add_agent(context)
    context.call_timed("agent/probe", agent="configurable")
    context.call_timed("agent/configure", agent="configurable", optionId="model", value="large")
    context.call_timed("agent/read", agent="configurable")
    context.call_timed("image/read", imageId=context.call_timed("image/add", data="R0lGODlh")["imageId"])


@register_scenario("queue/add", "queue/list", "queue/remove", "queue/resume")
def measure_queue(context):
    _add_agent(context)
    active, queued = (
        {"agent": "configurable", "prompt": '[["wait_for_cancel"]]', "messageId": os.urandom(8).hex()}
        for _ in range(2)
    )
    turn_id = context.call("turn/start", **active)["turn"]["id"]
    context.call_timed("queue/add", **queued)
    context.call_timed("queue/resume")
    context.call_timed("queue/list")
    context.call_timed("queue/remove", messageId=queued["messageId"])
    context.call("turn/interrupt", turnId=turn_id)
