"""A small GitHub for tests, and a server that searches it."""

import pytest

from tests.fakes.github import GitHub

QUERY = "a job queue with retries and cron scheduling"
FULL = (
    "# Quay\n\nQuay is a job queue.\n\n## Features\n\n- Automatic retries with backoff\n- Cron scheduling\n"
)
LINKS = "".join(
    f"- [q{n}](https://github.com/x/q{n}) - A job queue with retries and cron scheduling.\n"
    for n in range(60)
)
PROJECTS = {
    "acme-/quay": {
        "README.md": FULL,
        "src/retries.py": "def retries():\n    pass\n",
        "docs/cron.md": "# Cron\n",
    },
    "beta/half": {
        "README.md": "# Half\n\nHalf is a job queue with automatic retries.\n\nHalf does not support cron scheduling.\n"
    },
    "gamma/bare": {"README.md": "# Bare\n\nBare is a job queue.\n"},
    "delta/awesome-queues": {"README.md": f"# Awesome queues\n\nA curated list.\n\n{LINKS}"},
    "other/paint": {"README.md": "# Paint\n\nPaint is an image editor.\n"},
}
CROWD = {f"crowd/job-queue-{n}": {"README.md": f"# Number {n}\n\nThis is a job queue.\n"} for n in range(20)}


def write_projects(directory, projects):
    for name, files in projects.items():
        (root := directory / name.replace("/", "__")).mkdir(parents=True)
        for path, text in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(text if isinstance(text, bytes) else text.encode())
    return directory


@pytest.fixture
def projects():
    """Tests parametrize this for other repositories."""
    return PROJECTS


@pytest.fixture
def github(tmp_path, projects):
    with GitHub(write_projects(tmp_path / "github", projects), prefix="/api/v3") as fake_github:
        yield fake_github


@pytest.fixture
def start_search_server(start_server, github):
    """Starts a server that knows only the fake."""
    return lambda env=None, **options: start_server(github.get_environment(**options) | (env or {}))


def run_search(server, query=QUERY, **params):
    return server.call("search/run", query=query, **{"diagnostics": True} | params)


def get_tiers(report):
    return {project["repo"]: project["tier"] for project in report["topProjects"]}


def get_events(report):
    trace = report.get("runTrace") or report["diagnostics"]["runTrace"]
    return sorted({(event["stage"], event["kind"]) for event in trace["providerEvents"]})
