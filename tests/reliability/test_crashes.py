"""SIGKILL between the side effects of a change. After a restart, undo restores the state before it."""

import contextlib
import random
import sys

import psutil
import pytest

from tests.application.branches.test_interruption import is_running
from tests.reliability import crash_points
from tests.reliability.crash_scenarios import INITIAL_FILES, SCENARIOS
from tests.support.branches import read_state
from tests.support.scale import SCALE
from tests.support.server import ServerError, wait_until

_UNREACHABLE_COUNT = 10**6


def kill_at_crash_point(server, request_id):
    """Kill `server` once it has stopped itself or has replied, and wait for the processes that it started."""
    process = psutil.Process(server.process.pid)

    def is_stopped_or_done():
        with contextlib.suppress(TimeoutError):
            server.read(0)
        return process.status() == psutil.STATUS_STOPPED or server.has_reply(request_id)

    wait_until(is_stopped_or_done)
    children = process.children(recursive=True)
    server.kill()
    wait_until(lambda: not any(map(is_running, children)))


def list_temporary_files(repo):
    return list(repo.path.rglob(".workbench-*.tmp"))


def list_entry_ids(workspace):
    return [entry["id"] for entry in workspace.call("undo/list", limit=1)["entries"]]


def undo_new_entry(workspace, old_ids):
    """Undo the latest entry of `workspace`, unless it is among `old_ids` or its change had no effect."""
    if (new_ids := list_entry_ids(workspace)) != old_ids:
        try:
            workspace.undo(new_ids[0], overwrite=True)
        except ServerError as error:
            assert "undone already" in error.message, error


@pytest.mark.timeout(120 * SCALE)
@pytest.mark.parametrize("name", SCENARIOS)
def test_a_killed_change_can_be_undone(start_server, repo, tmp_path, name):
    countdown_path = tmp_path / "countdown"
    wrapper = [sys.executable, "-P", crash_points.__file__, str(countdown_path)]

    def set_countdown(count):
        (tmp_path / "next").write_text(str(count))
        (tmp_path / "next").rename(countdown_path)

    repo.commit(INITIAL_FILES)
    project = start_server(wrapper=wrapper).open(repo)
    workspace, changed_repo, method, build_params = SCENARIOS[name](project, repo)
    history = project if method == "attempt/keep" else workspace
    before, old_ids, params = read_state(changed_repo), list_entry_ids(history), build_params(workspace)
    set_countdown(_UNREACHABLE_COUNT)
    workspace.call(method, **params)
    event_count = _UNREACHABLE_COUNT - int(wait_until(countdown_path.read_text))
    undo_new_entry(history, old_ids)
    assert read_state(changed_repo) == before

    print(f"{min(SCALE**2, event_count)} of {event_count} crash points")
    # The first side effects of a request only read, so the later half comes first.
    rng, middle = random.Random(name), event_count // 2
    indexes = rng.sample(range(middle, event_count), event_count - middle) + rng.sample(range(middle), middle)
    for index in indexes[: SCALE**2]:
        context = f"after SIGKILL at side effect {index} of {event_count}"
        old_ids, params = list_entry_ids(history), build_params(workspace)
        set_countdown(index)
        kill_at_crash_point(workspace.server, workspace.send(method, **params))
        print(f"{len(list_temporary_files(changed_repo))} temporary files {context}")
        set_countdown(_UNREACHABLE_COUNT)
        server = start_server(wrapper=wrapper)
        workspace, history = workspace.bind_to(server), history.bind_to(server)
        assert not list_temporary_files(changed_repo), context
        undo_new_entry(history, old_ids)
        if method == "git/commit" and read_state(changed_repo)["head"] != before["head"]:
            # A commit gets its undo entry only after git has made it.
            changed_repo.git("reset", "-q", "--soft", "HEAD@{1}")
        # An autostash stays in the stash list, because it cannot be told from a later stash of the user's.
        changed_repo.git("stash", "clear")
        for key, actual in read_state(changed_repo).items():
            assert actual == before[key], f"{key} {context}: {actual!r} != {before[key]!r}"
