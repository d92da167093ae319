import argparse
import json
from datetime import datetime, timedelta

import pytest

from app_server.cli.commands.restore import parse_time


def test_a_checkpoint_is_listed_diffed_restored_and_undone(cli, repo):
    repo.commit({".gitignore": ".env\n", "a": "one\n"})
    repo.write(".env", "KEY=secret\n")
    cli("trust")
    checkpoint_id = json.loads(cli("checkpoint", "-m", "before \x1b[2J", "--json").stdout)["checkpoint"]["id"]
    (repo / ".env").unlink()
    repo.write("a", "two\n")
    listed_id, day, time, *rest = cli("checkpoints").stdout.split()
    assert (listed_id, rest) == (checkpoint_id, ["on", "request", "before", "\\x1b[2J"])
    assert "+two" in cli("diff", "--checkpoint", checkpoint_id).stdout

    unconfirmed = cli("restore", checkpoint_id)
    assert "recreate  .env  (ignored)\n  overwrite a\n" in unconfirmed.stdout
    assert ("--yes" in unconfirmed.stderr, repo.read("a")) == (True, "two\n")
    assert "Restored 1 file." in cli("restore", "--at", f"{day} {time}", ".env", "--yes").stdout
    assert (repo.read(".env"), repo.read("a")) == ("KEY=secret\n", "two\n")
    cli("undo")
    assert not (repo / ".env").exists()
    assert "no checkpoint from" in cli("restore", "--at", "1h").stderr


def test_a_deleted_branch_is_restored_and_one_that_advanced_stays(cli, repo):
    old_commit = repo.commit({"a": "one\n"})
    repo.git("branch", "topic")
    cli("trust")
    cli("checkpoint")
    repo.git("branch", "-D", "topic")
    new_commit = repo.commit({"a": "two\n"})
    output = cli("restore", "--at", "0s", "--refs", "--yes").stdout
    assert output.startswith(f"  restore branch topic at {old_commit[:10]}\nRestored 1 ref.")
    assert repo.git("rev-parse", "topic", "HEAD").split() == [old_commit, new_commit]


def test_a_time_is_an_age_a_time_of_day_or_a_timestamp():
    now = datetime.now().astimezone()
    assert round((now - parse_time("10 minutes ago")) / timedelta(minutes=1)) == 10
    assert now - timedelta(days=1) < parse_time("9:05") < now + timedelta(minutes=1)
    assert parse_time("2027-01-31T14:05Z") == datetime.fromisoformat("2027-01-31T14:05:00.999999Z")
    for text in ("soon", "25:00", f"{10**30}d", "1:"):
        with pytest.raises(argparse.ArgumentTypeError):
            parse_time(text)
