import json
from datetime import date

import pytest

from tests.evaluation.live_rules import STAGES, check_rules
from tests.fakes.github import NOT_FOUND, TOKEN
from tests.fakes.loopback import HANG
from tests.fakes.sample import CROWD, FULL, PROJECTS, QUERY, get_events, get_tiers, run_search
from tests.fakes.services import Tavily
from tests.support.server import ServerError, wait_until

EXPECTED = {"acme-/quay": "reliable", "beta/half": "reference", "gamma/bare": "adjacent"}


@pytest.mark.parametrize("token", [False, True])
def test_finds_ranks_and_proves(start_search_server, github, token):
    server = start_search_server(token=token)
    report = run_search(server, maxResults=10, runId="one")
    assert (report["status"], list(get_tiers(report).items())) == ("completed", list(EXPECTED.items()))
    assert all(check_rules(report).values())
    best, half, _ = report["topProjects"]
    commit = github.repositories["acme-/quay"].commit
    cited = best["coverage"][2]["references"][0]
    assert cited["url"] == f"{github.url}/acme-/quay/blob/{commit}/README.md?plain=1#L8"
    assert "Cron scheduling" in cited["excerpt"]
    assert [cell["status"] for cell in half["coverage"]] == ["supported", "supported", "missing"]
    assert report["diagnostics"]["decisionBrief"]["bestProject"] == "acme-/quay"
    assert "Must have: job queue; retries; cron scheduling" in report["reportMarkdown"]
    assert report["usage"]["githubRequests"] == len(github.requests)
    assert bool(github.filter_requests("/search/code")) == token
    assert not any("authorization" in request.headers for request in github.downloads.requests)
    closed = [n["params"] for n in server.notifications if n["params"].get("status") == "completed"]
    assert [(one["stage"], one["runId"]) for one in closed] == [(stage, "one") for stage in STAGES]


@pytest.mark.parametrize("projects", [PROJECTS | CROWD])
@pytest.mark.parametrize("setup", ["anonymous", "token", "no GraphQL", "download hosts"])
def test_a_crowded_search_keeps_to_its_budget(start_search_server, github, setup):
    github.latency = 0.02
    if setup == "no GraphQL":
        github.inject_fault("graphql|/search/code", NOT_FOUND)
    report = run_search(
        start_search_server(token=setup in ("token", "no GraphQL"), download_hosts=setup == "download hosts")
    )
    read = [*report["topProjects"], *report["diagnostics"]["otherProjects"]]
    assert (report["status"], read[0]["repo"]) == ("completed", "acme-/quay")
    assert sum(project["read"] == "full" for project in read) >= 8
    assert len(github.requests) <= (5 if setup == "download hosts" else 25)
    assert github.max_concurrency <= 3


@pytest.mark.parametrize("projects", [PROJECTS | CROWD])
@pytest.mark.parametrize("max_results", [3, 20])
def test_huge_repositories_and_many_results_stay_in_the_budget(start_search_server, github, max_results):
    for number in (0, 1, 10):
        github.repositories[f"crowd/job-queue-{number}"].fields["size"] = 5_000_000
    report = run_search(start_search_server(token=True), maxResults=max_results)
    read = [*report["topProjects"], *report["diagnostics"]["otherProjects"]]
    assert get_events(report) == [("evidence", "too_large")]
    assert sum(project["read"] == "full" for project in read) >= 8
    assert len(github.requests) <= 25


def test_a_repeat_gives_the_same_report_from_the_cache(start_search_server, github):
    first = run_search(start_search_server())
    request_counts = len(github.requests), len(github.downloads.requests)
    server = start_search_server()
    second = run_search(server)
    assert (len(github.requests), len(github.downloads.requests)) == request_counts
    github.used.clear()
    fresh = run_search(server, refresh=True)
    assert len(github.requests) == 2 * request_counts[0]
    for name in ("reportMarkdown", "topProjects", "summary"):
        assert first[name] == second[name] == fresh[name]


def test_the_requirement_can_be_edited_and_run_again(start_search_server):
    server = start_search_server()
    spec = run_search(server)["diagnostics"]["requirement"]
    spec["exclusions"] = [spec["mustHave"].pop()]
    report = run_search(server, spec=spec, diagnostics=False)
    assert list(get_tiers(report).items())[:2] == [("beta/half", "reliable"), ("acme-/quay", "reference")]
    assert report["diagnostics"] is None


def test_no_match_is_a_report_that_says_what_was_searched(start_search_server):
    report = run_search(start_search_server(), "a seismograph driver", diagnostics=False)
    assert (report["status"], report["topProjects"]) == ("completed", [])
    assert "repository: seismograph driver (0 found)" in report["reportMarkdown"]


def test_no_match_lists_the_projects_that_were_read_with_their_closest_lines(start_search_server):
    report = run_search(start_search_server(), "an automatic seismograph", diagnostics=False)
    assert (report["topProjects"], "were read" in report["summary"]) == ([], True)
    closest = {one["repo"]: one["closest"] for one in report["alsoRead"]}
    assert closest.keys() >= {"acme-/quay", "beta/half"}
    assert "## Also read\n\n- [" in report["reportMarkdown"]


def test_an_unknown_feature_shows_its_closest_lines_as_unverified(start_search_server):
    report = run_search(start_search_server(), "job queue with LDAP scheduling", diagnostics=False)
    cell = report["topProjects"][0]["coverage"][1]
    assert (cell["status"], cell["references"], cell["closest"][0]["excerpt"]) == (
        "unknown",
        [],
        "- Cron scheduling",
    )
    assert "**LDAP scheduling**: unknown. The closest lines, unverified:" in report["reportMarkdown"]


def test_constraints_are_checked_against_the_record(start_search_server, github):
    today = f"{date.today()}T00:00:00Z"
    github.repositories["acme-/quay"].fields |= {"license": {"spdx_id": "GPL-3.0"}, "pushed_at": today}
    github.repositories["beta/half"].fields |= {"license": {"spdx_id": "Apache-2.0"}, "pushed_at": today}
    github.repositories["gamma/bare"].fields |= {"license": {"spdx_id": "Apache-2.0"}}
    query = "my laptop is old so I need an Apache licensed job qeuue, still maintained"
    report = run_search(start_search_server(), query)
    assert get_tiers(report) == {
        "beta/half": "reliable",
        "acme-/quay": "reference",
        "gamma/bare": "reference",
    }
    for text in (
        "Its licence is GPL-3.0; you asked for Apache.",
        "2024-01-01, over a year ago",
        "“my laptop is old”",
    ):
        assert text in report["reportMarkdown"]
    assert report["corrections"] == [{"typed": "qeuue", "corrected": "queue"}]


def test_an_alternative_is_found_by_its_record(start_search_server, github):
    github.repositories["other/paint"].fields["topics"] = ["photoshop-alternative"]
    (project,) = (report := run_search(start_search_server(), "Photoshop alternative"))["topProjects"]
    assert (project["tier"], project["coverage"][0]["references"][0]["kind"]) == ("reliable", "record")
    assert all(check_rules(report).values())


@pytest.mark.parametrize(
    ("projects", "query"),
    [
        (
            {"a/b": {"README.md": "# B\n\nB is a password manager.\n\n## Features\n\n- Encryption\n"}},
            "支持加密的密码管理器",
        ),
        (
            {"a/b": {"README.md": "# B\n\nB 是一个评论系统。\n\n## 功能\n\n- 支持加密\n"}},
            "comment system with encryption",
        ),
    ],
)
def test_a_request_finds_a_project_in_the_other_language(start_search_server, query):
    assert get_tiers(run_search(start_search_server(), query)) == {"a/b": "reliable"}


def test_no_verdict_depends_on_a_directorys_name(start_search_server, tmp_path):
    server, statuses = start_search_server(), set()
    for name in ("heron", "kestrel-main"):
        (directory := tmp_path / name).mkdir()
        (directory / "README.md").write_text("# Kestrel\n\nHeron supports WebDAV.\n")
        report = run_search(server, "WebDAV", projectIds=[server.open(directory).project_id])
        statuses.add(report["topProjects"][0]["coverage"][0]["status"])
    assert statuses == {"unknown"}


def test_each_named_repository_is_in_the_result(start_search_server, github):
    github.repositories["acme-/quay"].former_names.append("acme/old")
    names = ["acme/old", "https://github.com/ACME-/quay", "other/paint", "no/such"]
    report = run_search(start_search_server(), repositories=names, maxResults=1)
    assert list(get_tiers(report)) == ["acme-/quay", "no/such", "other/paint"]
    assert get_events(report) == [("evidence", "not_found")]
    assert not github.filter_requests("/search/")


def test_topics_are_searched_beside_the_readme(start_search_server, github):
    github.repositories["other/paint"].fields["topics"] = ["seismograph"]
    report = run_search(start_search_server(), "a seismograph editor")
    assert report["diagnostics"]["runTrace"]["queries"][0]["results"] == 1


def test_a_readme_that_the_archive_leaves_out_is_fetched(start_search_server, github):
    github.repositories["acme-/quay"].export_ignored.append("README.md")
    report = run_search(start_search_server())
    assert (report["status"], get_tiers(report)) == ("completed", EXPECTED)


@pytest.mark.parametrize("projects", [CROWD | {"zeta/job-queue": {"README.adoc": FULL.replace("#", "=")}}])
def test_screening_does_not_rule_out_a_readme_of_another_name(start_search_server, github):
    github.repositories["zeta/job-queue"].fields["description"] = "job queue retries cron scheduling"
    github.repositories["crowd/job-queue-0"].fields["description"] = "job queue retries cron scheduling " * 5
    assert get_tiers(run_search(start_search_server(download_hosts=True)))["zeta/job-queue"] == "reliable"


def test_a_private_repository_is_never_read(start_search_server, github):
    github.repositories["acme-/quay"].fields["private"] = True
    server = start_search_server(token=True)
    assert "quay" not in json.dumps(run_search(server))
    assert run_search(server, repositories=["acme-/quay"])["topProjects"][0]["read"] == "none"
    assert not github.filter_requests("quay/")


@pytest.mark.parametrize(
    "projects", [{name: {"docs/guide.md": FULL} for name in ("a/code", "b/issue", "c/web")}]
)
def test_every_channel_brings_candidates(start_search_server, github):
    github.repositories["b/issue"].issues.append("Job queue: retries and cron scheduling")
    github.repositories["b/issue"].fields["topics"] = ["job-queue"]
    github.repositories["c/web"].former_names.append("c/before")
    pages = [
        "https://github.com/c/before/wiki",
        "https://github.com/topics/queue",
        "https://github.com/not/there",
    ]
    with Tavily(*pages) as tavily:
        report = run_search(start_search_server(tavily.get_environment(), token=True))
    found_by = {
        project["repo"]: set(project["foundBy"]) - {"repository"} for project in report["topProjects"]
    }
    assert found_by == {"a/code": {"code"}, "b/issue": {"code", "issue", "topic"}, "c/web": {"code", "web"}}
    assert (report["status"], report["usage"]["tavilyCredits"]) == ("completed", 1)


@pytest.mark.parametrize("in_git", [True, False])
def test_a_local_project_is_read_offline(start_search_server, github, repo, tmp_path, in_git):
    directory = repo.path if in_git else tmp_path / "plain"
    hidden = directory / ("ignored" if in_git else "node_modules")
    hidden.mkdir(parents=True)
    (directory / ".gitignore").write_text("ignored\n")
    (directory / "README.md").write_bytes(
        f"\ufeff# It\r\n\r\nIt is a job queue with retries, {TOKEN}.\r\n".encode()
    )
    (hidden / "README.md").write_text(FULL)
    (tmp_path / "outside.md").write_text(FULL)
    (directory / "link.md").symlink_to(tmp_path / "outside.md")
    server = start_search_server({"LLM_BASE_URL": github.url, "LLM_MODEL": "any"}, token=True)
    project_id = server.open(directory, trusted=False).project_id
    report = run_search(server, projectIds=[project_id])
    (project,) = report["topProjects"]
    assert [cell["status"] for cell in project["coverage"]] == ["supported", "supported", "unknown"]
    assert (project["projectId"], project["coverage"][0]["references"][0]["lineStart"]) == (project_id, 3)
    assert (github.requests, TOKEN in json.dumps(report)) == ([], False)


def test_a_thread_keeps_the_report_and_the_failure(start_search_server, repo):
    server = start_search_server()
    workspace = server.open(repo)
    report = run_search(server, threadId=workspace.id)
    failure = workspace.expect_error("search/run", query="and")
    stored = [
        e["payload"]["item"] for e in workspace.call("event/replay")["events"] if e["type"] == "item.created"
    ]
    assert [(item["kind"], item["status"], item["payload"]["report"]) for item in stored] == [
        ("artifact", "completed", report),
        ("artifact", "failed", failure.details),
    ]
    newest = workspace.call("search/list", limit=1)
    [oldest] = workspace.call("search/list", offset=newest["nextOffset"])["searches"]
    assert [(one["query"], one["status"]) for one in (*newest["searches"], oldest)] == [
        ("and", "failed"),
        (QUERY, "completed"),
    ]
    assert server.call("turn/read", turnId=oldest["turnId"])["items"][0]["payload"]["report"] == report


def test_unknown_ids_are_refused_before_any_request(start_search_server, github):
    server = start_search_server()
    assert server.expect_error("search/run", query=QUERY, threadId="none").code == "THREAD_NOT_FOUND"
    assert server.expect_error("search/run", query=QUERY, projectIds=["none"]).code == "PROJECT_NOT_FOUND"
    assert github.requests == []


def test_a_run_holds_nobody_up_and_can_be_cancelled(start_search_server, github, repo):
    github.downloads.inject_fault("", HANG)
    server = start_search_server()
    running = server.send("search/run", query=QUERY)
    wait_until(lambda: github.downloads.requests)
    assert server.open(repo).get_status() == {}
    server.cancel(running)
    with pytest.raises(ServerError, match="CANCELLED"):
        server.wait_for_result(running)


LONG = "".join(f"- It supports widget{n} in many ways, {'很长' * 90}\n" for n in range(40))


@pytest.mark.parametrize(
    "projects", [{f"a/r{n}": dict.fromkeys(["README.md", "a.md", "b.md"], LONG) for n in range(20)}]
)
def test_a_report_that_fits_no_item_is_a_delivery_failure(start_search_server, projects, repo):
    server = start_search_server(token=True)
    params = {
        "spec": {"mustHave": [{"feature": f"widget{n}"} for n in range(40)]},
        "repositories": list(projects),
    }
    failure = server.open(repo).expect_error("search/run", query="", **params).details
    assert (failure["failureClass"], failure["stagesDone"]) == ("report_delivery", STAGES[:4])
