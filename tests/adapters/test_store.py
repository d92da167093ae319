import contextlib
import json
import sqlite3
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.adapters.store.schema import DATABASE_MIGRATIONS
from core.adapters.store.sqlite import open_database
from tests.support.server import get_workbench_command


def test_the_default_store_is_private_and_in_the_data_directory(env, repo, tmp_path):
    for command in (["trust"], ["call", "file/write", '{"path":"a","content":"","expectedSha256":null}']):
        subprocess.run(
            [*get_workbench_command(), *command],
            cwd=repo.path,
            env=env,
            check=True,
            umask=0,
            capture_output=True,
        )
    (directory,) = (tmp_path / "home").glob("**/code-workbench")
    stored = [directory, *directory.rglob("*")]
    assert len(stored) > 4
    assert [path for path in stored if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [("PRAGMA user_version = 999", "newer Workbench"), ("PRAGMA application_id = 1", "another program")],
)
def test_a_newer_or_foreign_database_is_refused_untouched(cli, database, change, cause):
    cli("doctor")
    with contextlib.closing(sqlite3.connect(database)) as connection:
        connection.execute(change)
    before = database.read_bytes()
    done = cli("serve")
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
    assert database.read_bytes() == before


def test_a_file_that_is_no_database_is_left_unchanged(cli, database):
    database.parent.mkdir()
    database.write_text("my notes\n" * 100)
    assert "Move it aside" in cli("status").stderr
    assert database.read_text() == "my notes\n" * 100


def test_a_corrupt_database_is_quarantined(cli, database):
    cli("trust")
    damaged = database.read_bytes()[:100] + b"\xff" * 20_000
    database.write_bytes(damaged)
    done = cli("status")
    assert done.returncode == 0 and "damaged" in done.stderr
    assert [path.read_bytes() for path in database.parent.glob("*.corrupt-*[0-9]")] == [damaged]


def corrupt_page(file, table):
    """Overwrite the root page of `table`, which may be an index."""
    with contextlib.closing(sqlite3.connect(file)) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", [table]).fetchone()
    with file.open("r+b") as stored:
        stored.seek((page - 1) * 4096)
        stored.write(b"\xff" * 4096)
    return file.read_bytes()


@pytest.mark.parametrize("part", ["events", "sqlite_autoindex_projects_2", "active_turns"])
def test_corruption_that_a_query_detects_is_repaired_at_the_next_start(cli, database, part):
    cli("trust")
    threads = cli("call", "thread/list").stdout
    damaged = corrupt_page(database, part)
    first = cli("status")
    assert first.returncode == 0 or "Start Workbench again" in first.stderr
    second = cli("status")
    assert second.returncode == 0 and "It is kept as" in second.stderr
    assert cli("call", "thread/list").stdout == threads
    (quarantined,) = database.parent.glob("*.corrupt-*[0-9]")
    assert b"\xff" * 4096 in quarantined.read_bytes() and len(quarantined.read_bytes()) == len(damaged)
    assert cli("doctor").returncode == 0


def test_the_doctor_finds_corruption_in_the_undo_store_and_its_entries_survive(cli, database, repo):
    repo.commit({"a": "old\n"})
    repo.write("a", "work\n" * 100_000)
    cli("trust")
    assert cli("discard", "a").returncode == 0
    corrupt_page(next(database.parent.glob("*/undo/undo.sqlite3")), "entries_by_workspace")
    found = cli("doctor")
    assert found.returncode == 1 and "undo.sqlite3 is damaged" in found.stdout
    assert cli("undo").returncode == 0
    assert repo.read("a") == "work\n" * 100_000


@pytest.mark.parametrize("version", range(1, len(DATABASE_MIGRATIONS) + 1))
def test_every_earlier_format_opens_without_loss(cli, database, version):
    moment = "2027-01-01T00:00:00Z"
    with contextlib.closing(open_database(database, DATABASE_MIGRATIONS[:version])) as connection:
        connection.execute(
            "INSERT INTO projects (id, canonical_path, display_name, trust_state, settings, created_at, updated_at,"
            " last_opened_at) VALUES ('proj_1', '/p', 'P', 'trusted', '{\"a\":1}', ?1, ?1, ?1)",
            [moment],
        )
        connection.execute(
            "INSERT INTO threads (id, project_id, title, mode, status, workspace_path, created_at, updated_at)"
            " VALUES ('thr_1', 'proj_1', 'T', 'code', 'idle', '/p', ?1, ?1)",
            [moment],
        )
    assert json.loads(cli("call", "project/list").stdout)["projects"][0]["settings"] == {"a": 1}
    assert json.loads(cli("call", "thread/list").stdout)["threads"][0]["title"] == "T"


def test_servers_and_commands_share_one_database_and_see_each_others_events(start_server, cli, repo):
    with ThreadPoolExecutor() as pool:
        servers = list(pool.map(lambda _: start_server(), range(4)))
    workspace = servers[0].open(repo)
    requests = [
        (server, workspace.bind_to(server).send("thread/rename", title=f"{n}"))
        for n in range(20)
        for server in servers
    ]
    assert (
        cli("call", "thread/rename", json.dumps({"threadId": workspace.id, "title": "CLI"})).returncode == 0
    )
    for server, request in requests:
        server.wait_for_result(request)
    for server in servers:
        received = [
            server.wait_for_notification("thread.updated", lambda event: event["threadId"] == workspace.id)
            for _ in range(82)
        ]
        assert [event["sequence"] for event in received] == list(range(1, 83))


def test_two_servers_cannot_both_write_over_one_revision(start_server, repo):
    one, other = start_server(), start_server()
    workspace = one.open(repo)
    for number in range(15):
        sent = [
            (
                server,
                workspace.bind_to(server).send(
                    "file/write", path=f"f{number}", content=name, expectedSha256=None
                ),
            )
            for name, server in (("one", one), ("other", other))
        ]
        written = []
        for server, request in sent:
            with contextlib.suppress(Exception):
                written.append(server.wait_for_result(request)["file"]["content"])
        assert written == [repo.read(f"f{number}")]
