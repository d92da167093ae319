from datetime import date

import pytest

from core.domain.search.candidates import (
    Candidate,
    deduplicate_candidates,
    merge_results,
    parse_full_name,
    promote_channel_leaders,
    select_finalists,
)
from core.domain.search.evaluation import ProjectEvaluation
from core.domain.search.gate import Citation, Verdict
from core.domain.search.ranking import build_project_report, is_lead, rank_projects
from protocol.search import FeatureSpec, SearchSpec

SPEC = SearchSpec(
    must_have=[FeatureSpec(feature=name) for name in ("queue", "retries", "cron")],
    exclusions=[FeatureSpec(feature="Redis")],
    language="Go",
)
TODAY = date(2026, 6, 1)
STATUSES = {"+": "supported", "~": "different", "-": "missing", "?": "unknown"}


def make_evaluation(marks, is_link_list=False, **fields):
    citation = Citation("readme", "READ ME.md", "text", ("alias",), 3, 4)
    verdicts = [
        Verdict(name, STATUSES[mark], () if mark == "?" else (citation,), (), 0)
        for name, mark in zip(("queue", "retries", "cron", "Redis"), marks, strict=True)
    ]
    return ProjectEvaluation(
        Candidate("a/b", "https://host/a/b", **fields), verdicts, is_link_list, 1, commit="c0ffee"
    )


@pytest.mark.parametrize(
    ("one", "tier", "core_confirmed", "lead", "reason"),
    [
        (make_evaluation("+++?"), "reliable", True, True, "confirms “queue”, “retries”, “cron”"),
        (make_evaluation("++++"), "reference", True, True, "“Redis”, which you excluded"),
        (make_evaluation("+++?", language="Ruby"), "reference", True, True, "written in Ruby, not Go"),
        (make_evaluation("+++?", language="C", topics=("golang",)), "reliable", True, True, "confirms"),
        (make_evaluation("++-?", stars=10**6), "reference", False, True, "says that it lacks “cron”"),
        (make_evaluation("+~??"), "adjacent", False, True, "works differently for “retries”"),
        (make_evaluation("??+?"), "adjacent", False, False, "does not confirm “queue”"),
        (make_evaluation("+++?", is_link_list=True), "adjacent", False, False, "list of links"),
    ],
)
def test_the_tier_follows_from_the_verdicts(one, tier, core_confirmed, lead, reason):
    project = build_project_report(one, SPEC, TODAY)
    assert (project.tier, project.core_confirmed, is_lead(one, SPEC)) == (tier, core_confirmed, lead)
    assert reason in project.recommendation


def test_stars_only_break_ties():
    projects = [
        build_project_report(make_evaluation(marks, stars=stars), SPEC, TODAY)
        for marks, stars in [("++??", 999), ("+++?", 1), ("+++?", 2)]
    ]
    assert [project.stars for project in rank_projects(projects)] == [2, 1, 999]


def test_a_link_is_pinned_to_the_commit_and_the_lines():
    reference = build_project_report(make_evaluation("+++?"), SPEC, TODAY).coverage[0].references[0]
    assert reference.url == "https://host/a/b/blob/c0ffee/READ%20ME.md?plain=1#L3-L4"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (" owner-/a.js ", "owner-/a.js"),
        ("https://github.com/a/b/tree/main?x=1", "a/b"),
        ("github.com/a/b/", "a/b"),
        ("git@github.com:a/b.git", "a/b"),
        ("a/..", None),
        ("a b/c", None),
        ("name", None),
    ],
)
def test_repository_names(text, name):
    assert parse_full_name(text) == name


def test_a_renamed_repository_counts_once():
    old = Candidate("a/old", "", id=1, found_by=("code",))
    new = Candidate("a/new", "", id=1, default_branch="main", found_by=("topic",))
    (merged,) = deduplicate_candidates([old, new, Candidate("A/New", "", found_by=("web",))])
    assert (merged.name, merged.found_by) == ("a/new", ("code", "topic", "web"))


def test_a_crowded_channel_does_not_push_another_out():
    crowd = [Candidate(f"a/queue-{number}", "", default_branch="main") for number in range(20)]
    results = [("repository", crowd), ("topic", crowd), ("code", [Candidate("b/quiet", "")])]
    chosen = select_finalists(promote_channel_leaders(merge_results(results, SPEC), results), 8)
    assert "b/quiet" in [candidate.name for candidate in chosen]
