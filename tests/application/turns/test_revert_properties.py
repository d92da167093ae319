"""Revert under interleaved edits by the user and by Turns, against a model that knows who wrote each line."""

import itertools
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.repo import Repo
from tests.support.server import ServerError
from tests.support.turns import record_turn, revert_turn

NAMES = ["a", "b", "d/c"]
SLOTS = 4
# The author, and the slots that they edit, each with its new line count.
sessions = st.lists(
    st.tuples(
        st.sampled_from(["user", "agent", "agent who commits"]),
        st.lists(st.tuples(st.sampled_from(NAMES), st.integers(0, SLOTS - 1), st.integers(0, 3)), max_size=4),
    ),
    max_size=5,
)


def write_slots(repo, slots):
    """Write `slots`. Fixed lines separate them, so two edits overlap only if they change the same slot."""
    for name in NAMES:
        repo.write(name, render_slots(slots, name))


def render_slots(slots, name):
    return "".join(f"{name} above {slot}\n{slots[name, slot]}{name} below {slot}\n" for slot in range(SLOTS))


@settings(max_examples=40)
@given(history=sessions, order=st.randoms(use_true_random=False))
def test_a_revert_removes_one_turns_lines_or_changes_nothing(shared_server, history, order):
    with tempfile.TemporaryDirectory() as directory:
        repo, fresh = Repo(Path(directory)), itertools.count()
        slots = {(name, slot): f"first {name} {slot}\r\n" for name in NAMES for slot in range(SLOTS)}
        write_slots(repo, slots)
        workspace, turns = shared_server.open(repo), []
        for author, edits in history:
            before = dict(slots)
            for name, slot, lines in edits:
                slots[name, slot] = "".join(f"{author} {next(fresh)}\n" for _ in range(lines))
            if author == "user":
                write_slots(repo, slots)
                continue
            with record_turn(workspace) as turn_id:
                write_slots(repo, slots)
                if author == "agent who commits":
                    repo.commit()
            turns.append(
                (turn_id, {key: (before[key], now) for key, now in slots.items() if now != before[key]})
            )

        order.shuffle(turns)
        for turn_id, changed in turns:
            overlapping = sorted({key[0] for key, sides in changed.items() if slots[key] not in sides})
            try:
                revert_turn(workspace, turn_id)
            except ServerError as error:
                assert (error.code, error.details["paths"]) == ("CONFLICT", overlapping)
            else:
                assert not overlapping
                slots |= {key: old for key, (old, _) in changed.items()}
            assert {name: repo.read(name) for name in NAMES} == {
                name: render_slots(slots, name) for name in NAMES
            }


PATHS = ["a", "a/b", "a/b/c", "d", "d/e", "x.log"]
operations = st.lists(
    st.tuples(
        st.sampled_from(["write", "remove", "directory", "link", "chmod", "move"]),
        *[st.sampled_from(PATHS)] * 2,
    ),
    max_size=6,
)


def apply_steps(repo, steps):
    for number, (operation, name, other) in enumerate(steps):
        path = repo / name
        if any(
            (repo / parent).is_symlink() for step_path in (name, other) for parent in Path(step_path).parents
        ):
            continue
        try:
            if operation == "write" and not path.is_symlink():
                repo.write(name, f"{other}\n" * number)
            elif operation == "remove":
                path.rmdir() if path.is_dir() and not path.is_symlink() else path.unlink()
            elif operation == "directory":
                path.mkdir(parents=True)
            elif operation == "link":
                path.symlink_to(other)
            elif operation == "chmod" and path.is_file() and not path.is_symlink():
                path.chmod(0o700)
            elif operation == "move" and "x.log" not in (name, other):
                path.rename(repo / other)
        except OSError:
            continue


@settings(max_examples=60)
@given(by_user=operations, by_agent=operations)
def test_reverting_the_last_turn_restores_the_tree_and_undo_the_turns(shared_server, by_user, by_agent):
    with tempfile.TemporaryDirectory() as directory:
        repo = Repo(Path(directory))
        repo.write(".gitignore", "*.log\n")
        apply_steps(repo, by_user)
        workspace, before = shared_server.open(repo), repo.take_snapshot()["tree"]
        with record_turn(workspace) as turn_id:
            apply_steps(repo, by_agent)
        after = repo.take_snapshot()["tree"]

        undo_id = revert_turn(workspace, turn_id)["undoId"]
        assert {"x.log": None} | repo.take_snapshot()["tree"] == before | {"x.log": after.get("x.log")}
        if undo_id:
            workspace.undo(undo_id)
        assert repo.take_snapshot()["tree"] == after
