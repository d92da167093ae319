"""The background server under hooks from four agents at once."""

import contextlib
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.daemon import connect_client, start_daemon
from tests.support.repo import Repo
from tests.support.scale import SCALE
from tests.support.server import wait_until
from tests.support.turns import open_checkpoint_store

# The names of each agent's events for a prompt, the start and the end of a tool call, and a stop.
EVENT_NAMES = {
    "claude": ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"),
    "codex": ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"),
    "gemini": ("BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"),
    "copilot": ("userPromptSubmitted", "preToolUse", "postToolUse", "agentStop"),
}
WARM_UP_TURNS, MEASURED_TURNS = 5, 15 * SCALE
TOOL_CALLS_PER_TURN = 3
FILE_BYTES = 20_000
# What a checkpoint may add to the store beyond its new content.
MAX_CHECKPOINT_OVERHEAD_BYTES = 4096


class ScriptedAgent:
    """Reports as `workbench hook` does, with one connection for each event."""

    def __init__(self, name, repo, database, process_id):
        self.name, self.repo, self.database, self.process_id = name, repo, database, process_id
        self.rng = random.Random(name)
        self.turn_ids = []

    def report_event(self, event, **fields):
        params = {
            "agent": self.name,
            "event": event,
            "payload": {"session_id": self.name, "cwd": str(self.repo.path)} | fields,
            "cwd": str(self.repo.path),
            "ancestorProcessIds": [self.process_id],
        }
        with connect_client(self.database) as client:
            return client.call("hook/report", params, 60)["turnId"]

    def run_turns(self, turn_count):
        prompt, tool_start, tool_end, stop = EVENT_NAMES[self.name]
        for _ in range(turn_count):
            self.turn_ids.append(self.report_event(prompt, prompt="Work"))
            content = self.rng.randbytes(FILE_BYTES)
            # Each tool call writes the same content to another file.
            for number in range(TOOL_CALLS_PER_TURN):
                command = f"generate {len(self.turn_ids)} {number}"
                call = {"tool_name": "Bash", "tool_use_id": command, "tool_input": {"command": command}}
                self.report_event(tool_start, **call)
                # The rename keeps a checkpoint of another agent from capturing a partial file.
                self.repo.write(f".git/{self.name}", content).rename(self.repo / f"{self.name}-{number}")
                self.report_event(tool_end, **call, tool_response="done\n" * 200)
            self.report_event(stop)


def measure_store(database):
    """Return the bytes in use and the checkpoint count of the checkpoint store."""
    with open_checkpoint_store(database) as store:
        return store.execute(
            "SELECT (page_count - freelist_count) * page_size, (SELECT count(*) FROM checkpoints)"
            " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        ).fetchone()


@pytest.mark.timeout(300 * SCALE)
def test_memory_and_descriptors_stay_flat_and_the_store_grows_by_new_content(server, cli, database, tmp_path):
    repos = [Repo(tmp_path / name) for name in ("first", "second", "shared")]
    for repo in repos:
        repo.commit({f"source/{number}": f"{number}\n" * 100 for number in range(200)})
        server.open(repo)
    daemon = start_daemon(cli)
    with contextlib.ExitStack() as cleanup, ThreadPoolExecutor(len(EVENT_NAMES)) as executor:
        agents = []
        for name, repo in zip(EVENT_NAMES, [*repos, repos[-1]], strict=True):
            # The server ends a Turn when its agent's process exits, which this one does at EOF.
            process = cleanup.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
            agents.append(ScriptedAgent(name, repo, database, process.pid))

        def run_and_measure(turn_count):
            list(executor.map(lambda agent: agent.run_turns(turn_count), agents))
            for agent in agents:
                wait_until(
                    lambda agent=agent: server.call("turn/read", turnId=agent.turn_ids[-1])["turn"][
                        "completedAt"
                    ]
                )
            wait_until(lambda: not daemon.children())
            return daemon.memory_info().rss / 2**20, daemon.num_fds(), *measure_store(database)

        before = run_and_measure(WARM_UP_TURNS)
        after = run_and_measure(MEASURED_TURNS)
    memory_growth, descriptor_growth, store_growth, checkpoint_count = (
        new - old for old, new in zip(before, after, strict=True)
    )
    content_bytes = len(agents) * MEASURED_TURNS * FILE_BYTES
    print(
        f"{len(agents) * MEASURED_TURNS} Turns: {before[0]:.1f} to {after[0]:.1f} MiB, {before[1]} to {after[1]}"
        f" descriptors, {checkpoint_count} checkpoints in {store_growth:,} bytes for {content_bytes:,} new bytes"
    )
    for agent in agents:
        statuses = [
            server.call("turn/read", turnId=turn_id)["turn"]["status"] for turn_id in set(agent.turn_ids)
        ]
        assert statuses == ["completed"] * (WARM_UP_TURNS + MEASURED_TURNS)
    assert memory_growth < 12
    assert descriptor_growth <= 8
    assert content_bytes <= store_growth <= content_bytes + checkpoint_count * MAX_CHECKPOINT_OVERHEAD_BYTES
