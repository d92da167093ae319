import json
import subprocess
import sys

import pytest
from ptyprocess import PtyProcess

from tests.evaluation.live_rules import STAGES
from tests.fakes.loopback import Reply
from tests.fakes.sample import FULL, QUERY
from tests.support.schema import ROOT
from tests.support.server import get_workbench_command


def test_prints_the_report_and_the_stages(cli, github):
    done = cli("search", QUERY, env=github.get_environment())
    as_json = json.loads(cli("search", QUERY, "--format", "json", env=github.get_environment()).stdout)
    assert (done.returncode, done.stdout) == (0, as_json["reportMarkdown"])
    assert "| cron scheduling | supported | missing | unknown |" in done.stdout
    assert [line.split()[0] for line in done.stderr.splitlines()] == STAGES


def test_a_failure_prints_its_report_and_exits_1(cli, github):
    github.inject_fault("", Reply(401, {"message": "Bad credentials"}))
    done = cli("search", QUERY, env=github.get_environment())
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, f"# Search failed: {QUERY}")
    done = cli("search", QUERY, "--json", env=github.get_environment())
    assert (done.returncode, json.loads(done.stdout)["failureClass"]) == (1, "provider")


def test_checks_a_directory_against_a_spec_and_registers_nothing(cli, repo):
    repo.write("sub/README.md", FULL)
    repo.write("spec.json", '\ufeff{"mustHave":\r\n[{"feature": "retries"}]}')
    report = json.loads(cli("search", "--spec", "spec.json", "--in", "sub", "--json").stdout)
    assert [(one["repo"], one["tier"]) for one in report["topProjects"]] == [("sub", "reliable")]
    assert json.loads(cli("call", "project/list").stdout)["projects"] == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_spec_counts_as_people_type_it(cli, repo, encoding):
    feature = {"Feature": "cron jobs", "COMPONENTS": {"Feature": ["Cron"]}}
    spec = {"must_have": [feature], "Nice-To-Have": [], "Queries": {"Topic": ["a"]}}
    (repo / "spec.json").write_text(json.dumps(spec), encoding)
    report = json.loads(cli("search", "--spec", "spec.json", "--in", ".", "--diagnostics", "--json").stdout)
    assert report["diagnostics"]["requirement"]["mustHave"] == [
        {"feature": "cron jobs", "aliases": [], "components": {"Feature": ["Cron"]}}
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("null", "--diagnostics"),
        ('{"reportMarkdown": "", "diagnostics": null}', "--diagnostics"),
        ("{", "JSON"),
    ],
)
def test_a_file_that_holds_no_spec_is_refused_with_the_cause(cli, repo, text, cause):
    repo.write("spec.json", text)
    done = cli("search", QUERY, "--spec", "spec.json", "--in", ".")
    assert (done.returncode, cause in done.stderr) == (1, True)


def test_a_saved_report_serves_as_the_spec(cli, repo, github):
    names = "www.github.com/beta/half, gamma/bare"
    saved = cli(
        "search", QUERY, "--repo", names, "--diagnostics", "--json", env=github.get_environment()
    ).stdout
    assert [one["repo"] for one in json.loads(saved)["topProjects"]] == ["beta/half", "gamma/bare"]
    repo.write("saved.json", saved)
    repo.write("a/app/README.md", FULL)
    repo.write("b/app/README.md", "# Other\n")
    report = json.loads(
        cli("search", "--spec", "saved.json", "--in", "a/app", "--in", "b/app", "--json").stdout
    )
    assert [(one["repo"], one["tier"]) for one in report["topProjects"]] == [
        (str(repo / "a/app"), "reliable"),
        (str(repo / "b/app"), "adjacent"),
    ]


@pytest.mark.parametrize(
    "projects", [{"a/b": {"README.md": "# B\n\nB is a job queue [red] \x1b]0;title\x07.\n"}}]
)
def test_a_terminal_gets_a_table_and_the_repository_cannot_drive_it(env, github):
    github.repositories["a/b"].fields["description"] = "[blink]x \x1b[2J &#27;[2J"
    terminal = PtyProcess.spawn(
        [*get_workbench_command(), "search", "job queue"],
        env=env | github.get_environment() | {"TERM": "xterm"},
    )
    shown = b""
    with pytest.raises(EOFError):
        while True:
            shown += terminal.read()
    assert terminal.wait() == 0
    assert (b"\x1b[2J" in shown, b"\x1b]0;" in shown) == (False, False)
    assert (b"[blink]x" in shown, "─".encode() in shown, b"running" in shown) == (True, True, True)


def test_the_live_evaluation_keeps_two_records_without_secrets(env, github, tmp_path):
    command = [sys.executable, "-m", "tests.evaluation.live", tmp_path / "records", QUERY, "--pause=0"]
    subprocess.run(
        command, cwd=ROOT, env=env | github.get_environment(token=True), check=True, capture_output=True
    )
    texts = [path.read_text() for path in (tmp_path / "records").iterdir()]
    assert [json.loads(text)["report"]["usage"]["cacheHits"] for text in texts] == [0, 0]
    assert "ghp_" not in "".join(texts)
