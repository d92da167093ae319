import sys

import pytest

from tests.fakes.github import TOKEN
from tests.fakes.sample import FULL, run_search

BRANCH = "发布/c#+100%"
ODD = {"a/quay": {"README.md": "# Quay\n", "docs/a b#1?100%é(x).md": FULL}}


def get_first_link(report):
    return report["topProjects"][0]["coverage"][2]["references"][0]["url"]


@pytest.mark.parametrize("projects", [ODD])
@pytest.mark.parametrize("size", [1, 5_000_000])
@pytest.mark.parametrize("download_hosts", [False, True])
def test_odd_names_are_escaped_and_only_the_api_gets_the_token(
    start_search_server, github, size, download_hosts
):
    repository = github.repositories["a/quay"]
    repository.fields |= {"default_branch": BRANCH, "size": size}
    repository.tags.append(BRANCH)
    report = run_search(
        start_search_server(token=True, download_hosts=download_hosts), repositories=["a/quay"]
    )
    link = f"{github.url}/a/quay/blob/{repository.commit}/docs/a%20b%231%3F100%25%C3%A9%28x%29.md?plain=1#L8"
    assert get_first_link(report) == link
    assert f"]({link})" in report["reportMarkdown"]
    assert {request.headers["authorization"] for request in github.requests} == {f"Bearer {TOKEN}"}
    assert not any("authorization" in request.headers for request in github.downloads.requests)


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS refuses such a name")
@pytest.mark.parametrize("projects", [{"a/quay": {"README.md": "# Quay\n", "docs/caf\udce9.md": FULL}}])
def test_a_link_keeps_the_bytes_of_a_name_that_is_not_utf8(start_search_server):
    assert "/docs/caf%E9.md?" in get_first_link(run_search(start_search_server(), repositories=["a/quay"]))
