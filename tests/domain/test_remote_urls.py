"""Remote URLs: their credentials, and each host's page for opening a pull request."""

import pytest

from core.domain.remotes.output import OutputParser
from core.domain.remotes.urls import build_compare_url, parse_remote_url, redact_credentials

GITLAB_QUERY = (
    "merge_request%5Bsource_branch%5D=fix%2F%231&merge_request%5Btarget_branch%5D=main"
    "&merge_request%5Btitle%5D=A%26B&merge_request%5Bdescription%5D=Text"
)
BITBUCKET_QUERY = "create&sourceBranch=refs%2Fheads%2Ffix%2F%231&targetBranch=refs%2Fheads%2Fmain"
COMPARE_PAGE = "compare/main...fix/%231?expand=1&title=A%26B&body=Text"
AZURE_PAGE = "https://dev.azure.com/o/p/_git/r/pullrequestcreate?sourceRef=fix%2F%231&targetRef=main"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("To https://ada:p@ss@host/a.git", "To https://host/a.git"),
        ("Password for 'https://TOKEN@host': disabled", "Password for 'https://host': disabled"),
        ("https://ada:with/slash@host/a", "https://host/a"),
        ("ssh://ada:pass@host/a", "ssh://host/a"),
        ("https://host/a?private_token=abc&x=1", "https://host/a?private_token=***&x=1"),
        *((url, url) for url in ("ssh://git@host/a", "git@host:a.git", "https://host:8080/@scope/a")),
    ],
)
def test_credentials_are_removed(text, expected):
    assert redact_credentials(text) == expected


def test_a_credential_that_is_split_across_chunks_is_removed():
    parser = OutputParser()
    chunks = [b"Writing objects:  50% (1/2)\rTo https://ada:sec", b"ret@host/a\n"]
    lines = [line for chunk in chunks for line in parser.feed(2, chunk)]
    assert lines == [("Writing objects:  50% (1/2)", 50), ("To https://host/a", None)]
    assert list(parser.messages) == ["To https://host/a"]


@pytest.mark.parametrize(
    ("remote_url", "expected", "includes_body"),
    [
        ("git@github.com:o/r.git", f"https://github.com/o/r/{COMPARE_PAGE}", True),
        ("https://ada:pass@codeberg.org/o/r/", f"https://codeberg.org/o/r/{COMPARE_PAGE}", True),
        ("http://forge.test:3000/o/r.git", f"http://forge.test:3000/o/r/{COMPARE_PAGE}", True),
        (
            "ssh://git@gitlab.test:2222/g/s/r.git",
            f"https://gitlab.test/g/s/r/-/merge_requests/new?{GITLAB_QUERY}",
            True,
        ),
        (
            "git@bitbucket.org:o/r.git",
            "https://bitbucket.org/o/r/pull-requests/new?source=fix%2F%231&dest=main",
            False,
        ),
        (
            "https://h.test/git/scm/P/r.git",
            f"https://h.test/git/projects/P/repos/r/pull-requests?{BITBUCKET_QUERY}",
            False,
        ),
        (
            "ssh://git@h.test:7999/~ada/r.git",
            f"https://h.test/users/ada/repos/r/pull-requests?{BITBUCKET_QUERY}",
            False,
        ),
        ("https://o@dev.azure.com/o/p/_git/r", AZURE_PAGE, False),
        ("git@ssh.dev.azure.com:v3/o/p/r", AZURE_PAGE, False),
    ],
)
def test_each_host_has_its_page(remote_url, expected, includes_body):
    repository = parse_remote_url(remote_url)
    assert build_compare_url(repository, repository, "main", "fix/#1", "A&B", "Text") == (
        expected,
        includes_body,
    )


def test_a_fork_is_named_and_a_long_body_is_left_out():
    target, fork = (parse_remote_url(f"https://github.com/{owner}/r") for owner in ("o", "ada"))
    assert build_compare_url(target, fork, "main", "fix", "Title", "x" * 6000) == (
        "https://github.com/o/r/compare/main...ada:fix?expand=1&title=Title",
        False,
    )


@pytest.mark.parametrize(
    "url", ["/srv/a.git", "../a:b", "file:///srv/a", "ext::sh -c x", "-oProxyCommand=x:a", ""]
)
def test_other_remotes_have_no_host(url):
    assert parse_remote_url(url) is None
