import json
from pathlib import Path

import psutil
import pytest

from tests.fakes.sample import get_events, get_tiers, run_search
from tests.fakes.spec_agent import make_spec_agent

QUERY = "a task runner with retries"
SPEC = json.dumps(
    {"mustHave": [{"feature": "task runner", "aliases": ["job queue"]}, {"feature": "retries"}]}
)
SECRET = "agent-secret-key"


@pytest.fixture
def start_with_agent(start_search_server, tmp_path):
    def start_server(*answers, is_chosen=True, **env):
        server = start_search_server()
        agent = make_spec_agent(tmp_path, *answers, AGENT_KEY=SECRET, **env)
        server.call("settings/update", agents={"mine": agent}, searchAgent="mine" if is_chosen else None)
        return server

    return start_server


def read_log(tmp_path):
    return [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]


def test_the_agent_gets_the_request_alone_and_no_permission(start_with_agent, tmp_path):
    report = run_search(server := start_with_agent(["send_text", "{}"], ["send_text", SPEC]), QUERY)
    assert (report["status"], report["diagnostics"]["requirementSource"]) == ("completed", "agent")
    assert get_tiers(report)["acme-/quay"] == "reliable"
    first, repair = read_log(tmp_path)
    assert (len(first["prompt"]), first["prompt"][0].endswith(f"\n{QUERY}")) == (1, True)
    assert "not valid" in repair["prompt"][0]
    assert (repair["files"], repair["answers"]) == ([], ["reject_once", "reject_once"])
    assert (Path(first["cwd"]).exists(), psutil.pid_exists(first["pid"])) == (False, False)
    assert run_search(server, QUERY)["reportMarkdown"] == report["reportMarkdown"]
    assert len(read_log(tmp_path)) == 2


@pytest.mark.parametrize(
    ("answers", "extra_env", "kind"),
    [
        ([["send_text", "Sure!"]] * 2, {}, "invalid_response"),
        ([["exit_abruptly", "Crashed"]], {}, "invalid_response"),
        ([["raise_error", SECRET]], {}, "invalid_response"),
        ([], {"AGENT_TRAITS": "logged-out"}, "unauthorized"),
        ([["block_forever"]], {}, "timeout"),
    ],
)
def test_the_parser_takes_over_from_a_failing_agent(start_with_agent, answers, extra_env, kind):
    report = run_search(
        start_with_agent(*answers, **extra_env), timeoutSeconds=24 if kind == "timeout" else 120
    )
    assert (report["status"], get_events(report)) == ("partial", [("parse", kind)])
    assert (report["diagnostics"]["requirementSource"], get_tiers(report)["acme-/quay"]) == (
        "parser",
        "reliable",
    )
    assert SECRET not in json.dumps(report)


def test_an_unknown_agent_is_a_fault(start_search_server):
    report = run_search(start_search_server({"WORKBENCH_SEARCH_AGENT": "nobody"}))
    assert get_events(report) == [("parse", "not_configured")]


def test_an_agent_is_offered_for_a_weak_result_and_never_started_unasked(start_with_agent, repo, tmp_path):
    server = start_with_agent(is_chosen=False)
    weak = run_search(server, QUERY)
    assert (weak["suggestedAgents"][0], run_search(server)["suggestedAgents"]) == ("mine", [])
    assert """workbench call settings/update '{"searchAgent": "mine"}'""" in weak["reportMarkdown"]
    server.call("settings/update", searchAgent="mine")
    assert run_search(server, QUERY, projectIds=[server.open(repo).project_id])["suggestedAgents"] == []
    assert not (tmp_path / "log").exists()
