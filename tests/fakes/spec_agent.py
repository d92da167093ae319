"""An ACP agent that asks to write a file, records what it was given in AGENT_LOG, and sends AGENT_ANSWERS in turn."""

import asyncio
import json
import os
import sys
from pathlib import Path

import acp

from tests.support.scripted_agent import Agent, Script


def make_spec_agent(directory, *answers, **env):
    """Return the settings of an agent that sends `answers`, each a script step, and logs to `directory`/log."""
    env |= {"AGENT_ANSWERS": json.dumps(answers), "AGENT_LOG": str(directory / "log")}
    env["PYTHONPATH"] = str(Path(__file__).parents[2])
    return {"command": [sys.executable, "-m", "tests.fakes.spec_agent"], "env": env}


class SpecAgent(Agent):
    def __init__(self):
        super().__init__()
        self._answers = iter(json.loads(os.environ["AGENT_ANSWERS"]))

    async def prompt(self, session_id, prompt, **_):
        script = Script(self.client, session_id, self, "")
        await script.edit_file("written.txt", "text")
        record = {
            "prompt": [part.text for part in prompt],
            "cwd": os.getcwd(),
            "files": os.listdir(),
            "pid": os.getpid(),
            "answers": self.session_info["answers"],
        }
        with Path(os.environ["AGENT_LOG"]).open("a") as log:
            print(json.dumps(record), file=log)
        step, *arguments = next(self._answers)
        await getattr(script, step)(*arguments)
        return acp.schema.PromptResponse(stop_reason="end_turn")


if __name__ == "__main__":
    asyncio.run(acp.run_agent(SpecAgent()))
