import json

import pytest

from tests.fakes.github import TOKEN
from tests.fakes.sample import CROWD, get_events, run_search

README = f"# Quay\n\nQuay is a job queue.\n\n## Features\n\n- 自动重试\n- Cron scheduling, {TOKEN}\n"
SPEC = {"mustHave": [{"feature": "job queue"}, {"feature": "自动重试"}, {"feature": "cron scheduling"}]}
MARKED = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le")
WINDOWS = "\ufeff" + README.replace("\n", "\r\n")


def list_citations(project):
    return [
        (cell["status"], [(one["lineStart"], one["excerpt"]) for one in cell["references"]])
        for cell in project["coverage"]
    ]


@pytest.mark.parametrize(
    "projects",
    [
        {f"{codec}/quay": {"README.md": WINDOWS.encode(codec)} for codec in MARKED}
        | {"a/quay": {"README.md": README}}
    ],
)
def test_a_readme_with_a_byte_order_mark_reads_like_a_clean_one(start_search_server, projects):
    report = run_search(start_search_server(token=True), spec=SPEC, repositories=list(projects))
    clean, *marked = report["topProjects"]
    assert (report["status"], clean["repo"], clean["tier"]) == ("completed", "a/quay", "reliable")
    assert [list_citations(project) for project in marked] == [list_citations(clean)] * len(MARKED)
    assert TOKEN not in json.dumps(report)


@pytest.mark.parametrize(
    ("saved", "kind", "cause", "first"),
    [
        (README.encode("gbk"), "unreadable_text", "README.md is not valid UTF-8", "supported"),
        (README.encode("utf-16")[:-1], "unreadable_text", "README.md is not valid UTF-16", "unknown"),
        (README.encode() + b"\0", "unreadable_text", "README.md holds NUL bytes", "unknown"),
        (README.encode() * 6000, "too_large", "README.md is over 512 KiB", "unknown"),
    ],
    ids=["GBK", "cut short", "NUL", "too large"],
)
def test_a_readme_that_cannot_be_read_is_named(start_search_server, repo, saved, kind, cause, first):
    (repo.path / "README.md").write_bytes(saved)
    server = start_search_server()
    report = run_search(server, spec=SPEC, projectIds=[server.open(repo).project_id])
    (project,) = report["topProjects"]
    assert (report["status"], get_events(report), project["read"]) == (
        "partial",
        [("evidence", kind)],
        "partial",
    )
    assert [cell["status"] for cell in project["coverage"]][:2] == [first, "unknown"]
    assert cause in report["reportMarkdown"]


@pytest.mark.parametrize(
    "projects", [{"a/quay": {"README.md": README, "a.c": b"// Ren\xe9", "tests/a.md": b"Ren\xe9"}}]
)
def test_source_and_test_data_in_a_legacy_encoding_are_no_fault(start_search_server, projects):
    assert run_search(start_search_server(), spec=SPEC, repositories=list(projects))["status"] == "completed"


@pytest.mark.parametrize("projects", [CROWD | {"zeta/job-queue": {"README.md": "任务队列".encode("gbk")}}])
def test_screening_does_not_rule_out_a_readme_that_it_cannot_read(start_search_server, github):
    github.repositories["zeta/job-queue"].fields["description"] = "job queue retries cron scheduling"
    github.repositories["crowd/job-queue-0"].fields["description"] = "job queue retries cron scheduling " * 5
    report = run_search(start_search_server(download_hosts=True))
    assert "zeta/job-queue: Some text could not be read" in report["reportMarkdown"]
