import gzip
import itertools
import json
import time

import pytest

from tests.evaluation.live_rules import STAGES, check_rules
from tests.fakes.github import TOKEN
from tests.fakes.loopback import HANG, HANG_UP, Reply
from tests.fakes.sample import CROWD, PROJECTS, QUERY, get_events, get_tiers, run_search
from tests.fakes.services import Llm, Tavily

SECONDARY = {"message": "You have exceeded a secondary rate limit."}
SPENT = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 3600}


def find_project(report, name="acme-/quay"):
    everything = [*report["topProjects"], *report["diagnostics"]["otherProjects"]]
    return next(one for one in everything if one["repo"] == name)


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (Reply(403, {"message": "API rate limit exceeded"}, SPENT), "rate_limit"),
        (Reply(503), "server_error"),
        (Reply(422, {"message": "Validation Failed"}), "rejected"),
        (Reply(200, b"<html>"), "invalid_response"),
        (HANG_UP, "network"),
        (HANG, "timeout"),
        (lambda true: Reply(200, true.body | {"incomplete_results": True}), "incomplete_results"),
    ],
)
def test_a_fault_in_one_channel_gives_a_partial_report(start_search_server, github, reply, kind):
    github.inject_fault("/search/code", reply)
    report = run_search(start_search_server(token=True), timeoutSeconds=16)
    assert (report["status"], get_events(report)) == ("partial", [("discovery", kind)])
    assert get_tiers(report)["acme-/quay"] == "reliable"
    assert all(check_rules(report).values())


@pytest.mark.parametrize(
    ("reply", "kind", "retryable", "max_requests"),
    [
        (Reply(403, {"message": "API rate limit exceeded"}, SPENT), "rate_limit", True, 4),
        (Reply(403, SECONDARY), "secondary_rate_limit", True, 3),
        (Reply(429, SECONDARY, {"retry-after": 90}), "secondary_rate_limit", True, 3),
        (Reply(502), "server_error", True, 18),
        (Reply(401, {"message": f"Bad credentials {TOKEN}"}), "unauthorized", False, 6),
        (HANG, "timeout", True, 3),
    ],
)
def test_no_answer_from_github_is_a_classified_failure(
    start_search_server, github, reply, kind, retryable, max_requests
):
    github.inject_fault("", reply)
    refusal = start_search_server(token=True).expect_error("search/run", query=QUERY, timeoutSeconds=6)
    failure = refusal.details
    assert (refusal.code, failure["failureClass"], failure["retryable"]) == (
        "SEARCH_FAILED",
        "provider",
        retryable,
    )
    assert (failure["stagesDone"], failure["stagesNotStarted"]) == (["parse"], STAGES[2:])
    assert get_events(failure) == [("discovery", kind)]
    assert len(github.requests) <= max_requests
    assert TOKEN not in json.dumps([failure, refusal.message])


@pytest.mark.parametrize("reply", [Reply(500), HANG_UP, Reply(429, SECONDARY, {"retry-after": 1})])
def test_a_passing_fault_is_outlasted(start_search_server, github, reply):
    github.inject_fault("/search/", reply, times=1)
    assert run_search(start_search_server())["status"] == "completed"


def test_retry_after_is_obeyed(start_search_server, github):
    moments = []

    def reject_request(true_reply):
        moments.append(time.monotonic())
        return Reply(403, SECONDARY, {"retry-after": 1})

    github.inject_fault("/repos/", reject_request)
    start_search_server().expect_error("search/run", query=QUERY, repositories=["beta/half"])
    assert [later - earlier >= 1 for earlier, later in itertools.pairwise(moments)] == [True, True]


def test_a_spent_quota_stops_the_requests(start_search_server, github):
    run_search(server := start_search_server(), repositories=["other/paint"])
    github.used["core"] = 59
    report = run_search(server)
    assert get_events(report) == [("evidence", "rate_limit")]
    assert github.used["core"] <= 62


def test_a_limit_that_leaves_no_result_is_the_next_step_with_its_end(start_search_server, github):
    headers = SPENT | {"x-ratelimit-reset": 4_000_000_000}
    github.inject_fault("/search/issues", Reply(403, {"message": "API rate limit exceeded"}, headers))
    report = run_search(start_search_server(), "a quantum teleporter with flux capacitors")
    next_step = report["diagnostics"]["decisionBrief"]["nextStep"]
    assert "search rate limit was reached, and ends at " in next_step
    assert time.strftime("%H:%M %Z on %Y-%m-%d", time.localtime(4_000_000_020)) in next_step


def test_a_limit_is_still_obeyed_by_the_next_run(start_search_server, github):
    github.inject_fault("", Reply(403, {"message": "API rate limit exceeded"}, SPENT))
    start_search_server(token=True).expect_error("search/run", query=QUERY)
    github.clear_faults()
    github.requests.clear()
    assert (
        "rate limit"
        in (server := start_search_server(token=True)).expect_error("search/run", query=QUERY).message
    )
    assert not github.requests
    assert (
        run_search(server, refresh=True)["status"]
        == run_search(server, "image editor")["status"]
        == "completed"
    )


@pytest.mark.parametrize("projects", [PROJECTS | CROWD])
@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (Reply(200, {"errors": [{"type": "RATE_LIMITED"}]}), "rate_limit"),
        (Reply(200, {"errors": [{"type": "RATE_LIMIT", "code": "graphql_rate_limit"}]}), "rate_limit"),
        (Reply(502, {"message": "We couldn't respond to your request in time."}), "timeout"),
    ],
)
def test_a_graphql_fault_only_skips_the_screening(start_search_server, github, reply, kind):
    github.inject_fault("graphql", reply)
    report = run_search(start_search_server(token=True))
    assert (get_events(report), find_project(report)["tier"]) == ([("evidence", kind)], "reliable")
    assert len(github.filter_requests("graphql")) == 1


@pytest.mark.parametrize("projects", [PROJECTS | CROWD])
def test_a_secondary_limit_closes_the_api_and_not_the_download_hosts(start_search_server, github):
    github.inject_fault("graphql", Reply(200, {"errors": [SECONDARY]}))
    server = start_search_server(token=True, download_hosts=True)
    assert find_project(run_search(server))["tier"] == "reliable"
    assert github.downloads.filter_requests("^/raw/")
    assert "secondary rate limit" in server.expect_error("search/run", query="image editor").message


@pytest.mark.parametrize("projects", [PROJECTS | CROWD])
def test_a_limit_on_raw_files_does_not_stop_the_archives(start_search_server, github):
    github.downloads.inject_fault("^/raw/", Reply(429))
    assert find_project(run_search(start_search_server(download_hosts=True)))["tier"] == "reliable"


def test_the_cause_of_a_failed_validation_is_quoted(start_search_server, github):
    github.inject_fault(
        "/issues", Reply(422, {"message": "Validation Failed", "errors": [{"message": "Too long"}]})
    )
    assert "422: Too long" in run_search(start_search_server())["reportMarkdown"]


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (lambda true: Reply(200, true.body[:40]), "broken_archive"),
        (Reply(200, b"not an archive"), "broken_archive"),
        (Reply(500), "server_error"),
        (lambda true: Reply(200, true.body + bytes(41 << 20)), "too_large"),
    ],
)
def test_a_bad_archive_still_gives_the_readme_and_is_not_cached(start_search_server, github, reply, kind):
    github.downloads.inject_fault("quay", reply)
    report = run_search(server := start_search_server(token=True))
    assert get_events(report) == [("evidence", kind)]
    assert (find_project(report)["read"], find_project(report)["tier"]) == ("partial", "reliable")
    assert all(check_rules(report).values())
    github.downloads.clear_faults()
    assert run_search(server)["status"] == "completed"


def test_a_stalled_archive_ends_inside_the_deadline(start_search_server, github):
    github.downloads.inject_fault("quay", HANG)
    report = run_search(start_search_server(), timeoutSeconds=16)
    assert (get_events(report), find_project(report)["read"]) == ([("evidence", "timeout")], "none")
    assert get_tiers(report)["beta/half"] == "reference"


@pytest.mark.parametrize("download_hosts", [False, True])
def test_a_huge_repository_is_read_by_tree_and_chosen_files(start_search_server, github, download_hosts):
    github.repositories["acme-/quay"].fields["size"] = 5_000_000
    report = run_search(start_search_server(download_hosts=download_hosts))
    assert get_events(report) == [("evidence", "too_large")]
    assert (find_project(report)["tier"], find_project(report)["filesRead"]) == ("reliable", 3)
    assert not github.downloads.filter_requests("quay/.*tar.gz")
    assert all(check_rules(report).values())


@pytest.mark.parametrize("projects", [{"a/empty": {}}])
def test_an_empty_repository_is_reported_as_such(start_search_server):
    report = run_search(start_search_server(), repositories=["a/empty"])
    assert get_events(report) == [("evidence", "empty_repository")]
    assert find_project(report, "a/empty")["recommendation"] == "Not read. The repository is empty."


@pytest.mark.parametrize(("status", "kind"), [(401, "unauthorized"), (429, "rate_limit"), (432, "forbidden")])
def test_tavily_faults(start_search_server, status, kind):
    with Tavily() as tavily:
        tavily.inject_fault("", Reply(status, {"detail": {"error": f"No more for {Tavily.KEY}"}}))
        report = run_search(start_search_server(tavily.get_environment()))
    assert get_events(report) == [("discovery", kind)]
    assert r"No more for \[secret\]" in report["reportMarkdown"]


@pytest.mark.parametrize(
    ("params", "extra_env"),
    [
        ({"query": "  "}, {}),
        ({"query": QUERY, "repositories": ["../../user"]}, {}),
        ({"query": QUERY}, {"GITHUB_TOKEN": "two words"}),
    ],
)
def test_an_invalid_request_fails_in_parse(start_search_server, github, params, extra_env):
    failure = start_search_server(extra_env).expect_error("search/run", **params).details
    assert (failure["failureClass"], failure["stage"], github.requests) == ("invalid_request", "parse", [])
    assert "two words" not in failure["reportMarkdown"]


def test_the_proxy_setting_carries_all_but_a_local_llm(start_search_server, github):
    with Tavily() as proxy, Llm({"mustHave": [{"feature": "queue"}]}) as llm:
        proxy.inject_fault("", Reply(403))
        start_search_server({"WORKBENCH_PROXY": proxy.url} | llm.get_environment()).expect_error(
            "search/run", query=QUERY
        )
    assert (bool(proxy.filter_requests("/search/repositories")), github.requests, len(llm.requests)) == (
        True,
        [],
        1,
    )


def test_an_archive_that_names_no_commit_is_still_pinned(start_search_server, github):
    # The global header and its one block of records come first.
    github.downloads.inject_fault(
        "quay", lambda true: Reply(200, gzip.compress(gzip.decompress(true.body)[1024:]))
    )
    report = run_search(start_search_server())
    assert (report["status"], find_project(report)["commit"]) == (
        "completed",
        github.repositories["acme-/quay"].commit,
    )
    assert github.filter_requests("quay/commits/heads/main")
