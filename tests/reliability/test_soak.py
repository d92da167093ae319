import contextlib
import random
import time

import psutil
import pytest

from tests.support.patches import make_numbered_lines
from tests.support.scale import SCALE
from tests.support.server import ServerError, wait_until

REQUESTS = 1000 * SCALE


@pytest.mark.timeout(300 * SCALE)
def test_memory_descriptors_and_children_stay_flat(server, repo):
    repo.commit({f"d/{number}": make_numbered_lines(30) for number in range(20)})
    workspace, rng = server.open(repo), random.Random(0)

    def edit_and_discard():
        repo.write("d/0", make_numbered_lines(rng.randrange(31, 60)))
        workspace.undo(workspace.discard("d/0"))

    def save_file():
        file = workspace.call("file/read", path="d/1")["file"]
        workspace.call(
            "file/write",
            path="d/1",
            content=make_numbered_lines(rng.randrange(60)),
            expectedSha256=file["sha256"],
        )

    def cancel_diff():
        request = workspace.send("git/diff")
        # The delay is the test input: it selects the point of cancellation.
        time.sleep(rng.uniform(0, 0.005))
        server.cancel(request)
        with contextlib.suppress(ServerError):
            server.wait_for_result(request)

    def open_and_close_terminal():
        workspace.call(
            "terminal/close", terminalId=workspace.call("terminal/create")["terminal"]["terminalId"]
        )
        server.wait_for_notification("terminal.exit")

    # Each entry is (weight, request count, action).
    work = [
        (40, 1, lambda: workspace.call("file/read", path=f"d/{rng.randrange(20)}")),
        (10, 1, lambda: workspace.expect_error("file/read", path="../outside")),
        (10, 1, lambda: workspace.call("thread/rename", title=str(rng.random()))),
        (8, 2, save_file),
        (5, 1, lambda: workspace.call("file/list")),
        (5, 1, workspace.get_status),
        (3, 1, lambda: workspace.call("file/find", query="d1")),
        (3, 1, lambda: workspace.call("file/grep", query="line 29")),
        (3, 1, cancel_diff),
        (2, 3, edit_and_discard),
        (1, 2, lambda: workspace.call("turn/complete", turnId=workspace.start_turn()["id"])),
        (1, 2, open_and_close_terminal),
    ]

    def run_requests(requests):
        while requests > 0:
            _, count, action = rng.choices(work, [weight for weight, _, _ in work])[0]
            action()
            server.notifications.clear()
            requests -= count
        process = psutil.Process(server.process.pid)
        wait_until(lambda: not process.children())
        return process.memory_info().rss / 2**20, process.num_fds()

    for _, _, action in work:
        action()
    memory, descriptors = run_requests(REQUESTS // 5)
    final_memory, final_descriptors = run_requests(REQUESTS * 4 // 5)
    print(
        f"{REQUESTS:,} requests: {memory:.1f} to {final_memory:.1f} MiB, {descriptors} to {final_descriptors} open"
    )
    assert final_memory - memory < 6
    assert final_descriptors <= descriptors + 2
