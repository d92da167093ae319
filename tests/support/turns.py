"""Helpers that run Turns and read their results."""

import contextlib
import json
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

from tests.support.repo import clean_environment

AGENT_COMMAND = [sys.executable, str(Path(__file__).with_name("scripted_agent.py"))]
LINES = "".join(f"line {number}\n" for number in range(1, 31))


@contextlib.contextmanager
def record_turn(workspace, prompt="Work"):
    turn_id = workspace.start_turn(prompt)["id"]
    yield turn_id
    workspace.call("turn/complete", turnId=turn_id)


@contextlib.contextmanager
def open_checkpoint_store(database):
    path = f"{database}-data/checkpoints/checkpoints.sqlite3"
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
        yield connection


def get_changes(workspace, turn_id):
    return {file["path"]: file["status"] for file in workspace.call("turn/changes", turnId=turn_id)["files"]}


def get_uncaptured_reasons(workspace, turn_id):
    return {
        entry["path"]: entry["reason"]
        for entry in workspace.call("turn/changes", turnId=turn_id)["notCaptured"]
    }


def get_effects(workspace, turn_id):
    return {effect["kind"]: effect for effect in workspace.call("turn/changes", turnId=turn_id)["effects"]}


def get_revert_states(workspace, turn_id):
    result = workspace.call("turn/changes", turnId=turn_id)
    return result["revertState"], {file["path"]: file["revertState"] for file in result["files"]}


def get_outcomes(result):
    return {file["path"]: file["outcome"] for file in result["files"]}


def get_notices(result):
    return {notice["kind"]: notice["summary"] for notice in result["notices"]}


def run_shell_turn(workspace, repo, script):
    with record_turn(workspace) as turn_id:
        subprocess.run(
            ["sh", "-ec", script],
            cwd=repo.path,
            env=clean_environment(os.devnull),
            check=True,
            capture_output=True,
        )
    return turn_id


def revert_turn(workspace, turn_id, **params):
    return workspace.call("turn/revert", turnId=turn_id, **params)


def replace_text(repo, name, old, new):
    text = repo.read(name)
    assert old in text
    repo.write(name, text.replace(old, new, 1))


def add_agent(server, name="scripted", **env):
    server.call("settings/update", agents={name: {"command": AGENT_COMMAND, "env": env}})


def start_agent_turn(workspace, *steps, agent="scripted", **params):
    return workspace.start_turn(json.dumps(steps), agent=agent, **params)["id"]


def wait_for_turn_end(workspace, turn_id):
    """Wait for the Turn to end, and return its snapshot with all Items."""
    workspace.server.wait_for_notification("turn.completed", lambda event: event["turnId"] == turn_id)
    snapshot = page = workspace.server.call("turn/read", turnId=turn_id)
    while page["hasMore"]:
        page = workspace.server.call("turn/read", turnId=turn_id, after=page["nextAfter"])
        snapshot["items"] += page["items"]
    return snapshot


def get_assistant_text(snapshot):
    return "".join(
        item["payload"]["text"] for item in snapshot["items"] if item["kind"] == "assistant_message"
    )


def wait_for_approval(workspace):
    return workspace.server.wait_for_notification("approval.requested")["payload"]["approval"]


def respond_to_approval(workspace, approval, decision):
    return workspace.server.call("approval/respond", approvalId=approval["id"], decision=decision)["approval"]
