"""Whole searches against the loopback fakes, and the gate on a 10 MB project.

The source is the standard library's. BENCH_CHECKOUTS names a directory of `owner__name` checkouts to search
instead, and BENCH_QUERY the request.
"""

import functools
import itertools
import os
import subprocess
import sysconfig
import time
from pathlib import Path

import psutil

from core.domain.search.parser import parse_request
from tests.bench.harness import OURS
from tests.fakes.github import GitHub
from tests.fakes.sample import FULL, QUERY, write_projects
from tests.fakes.services import Llm
from tests.support.server import get_workbench_command

LATENCY_SECONDS = 0.3
MB = 1_000_000


def run(bench):
    query = os.environ.get("BENCH_QUERY", QUERY)
    projects = {f"bench/queue-{n}": _generate_project(10 * MB if n < 2 else MB) for n in range(30)}
    generated = write_projects(bench.create_directory(), projects)
    with GitHub(os.environ.get("BENCH_CHECKOUTS", generated)) as github:
        for repository in github.repositories.values():
            _ = repository.archive, repository.searchable_files
        github.latency = github.downloads.latency = LATENCY_SECONDS
        for label, setup in {
            "github.com, no token": github.get_environment(download_hosts=True),
            "github.com, token": github.get_environment(token=True, download_hosts=True),
            "API only, no token": github.get_environment(),
            "API only, token": github.get_environment(token=True),
        }.items():
            _measure_run(bench, github, label, setup, query)
        _measure_llm_usage(bench, github, query)
    _measure_local_search(bench, generated / "bench__queue-0")


def _generate_project(size):
    files = {"README.md": FULL}
    for number, path in enumerate(itertools.cycle(_list_stdlib_files())):
        files[f"src/{number}/{path.name}"] = text = path.read_text("utf-8", "replace")
        if (size := size - len(text)) <= 0:
            break
    return files


@functools.cache
def _list_stdlib_files():
    root = Path(sysconfig.get_path("stdlib"))
    return sorted(path for path in [*root.glob("*.py"), *root.glob("*/*.py")] if "test" not in str(path))


def _measure_run(bench, github, label, setup, query):
    github.used.clear()
    server = bench.start(env=setup | {"HOME": str(bench.create_directory())})
    report, seconds, slowest, peak = _monitor_search(server, query=query, diagnostics=True)
    read = [*report["topProjects"], *report["diagnostics"]["otherProjects"]]
    began = time.perf_counter()
    server.call("search/run", query=query)
    print(f"{label} ({report['status']}), {LATENCY_SECONDS * 1000:.0f} ms added to every request")
    for name, value, unit, target in [
        ("first run", seconds, "s", "10 s"),
        ("repeat", time.perf_counter() - began, "s", ""),
        ("GitHub API requests", report["usage"]["githubRequests"], "", "25"),
        ("finalists read in full", sum(project["read"] == "full" for project in read), "", "at least 8"),
        ("peak resident memory", peak / MB, "MB", "250 MB"),
        ("slowest other request meanwhile", slowest * 1000, "ms", ""),
    ]:
        bench.report(f"  {name}", {OURS: value if unit else str(value)}, unit, target)


def _monitor_search(server, **params):
    """Search with `params`. Return the report, its seconds, the slowest concurrent request and the peak memory."""
    server.call("project/list")
    process, began = psutil.Process(server.process.pid), time.perf_counter()
    search, report, slowest, peak = server.send("search/run", **params), None, 0, 0
    while report is None:
        sent, ping = time.perf_counter(), server.send("project/list")
        while (message := server.read()).get("id") != ping:
            report = message["result"] if message.get("id") == search else report
        slowest, peak = max(slowest, time.perf_counter() - sent), max(peak, process.memory_info().rss)
        time.sleep(0.02)
    return report, time.perf_counter() - began, slowest, peak


def _measure_llm_usage(bench, github, query):
    github.used.clear()
    spec = parse_request(query).spec.model_dump(mode="json")
    with Llm(spec | {"unknown": True}, spec) as llm:
        setup = (
            github.get_environment(token=True)
            | llm.get_environment()
            | {"HOME": str(bench.create_directory())}
        )
        usage = bench.start(env=setup).call("search/run", query=query)["usage"]
    tokens = usage["llmInputTokens"] + usage["llmOutputTokens"]
    bench.report("LLM use with one repair, at 3 bytes a token", {OURS: tokens}, "tokens", "6,000")


def _measure_local_search(bench, directory):
    server = bench.start()
    params = {
        "query": QUERY,
        "projectIds": [server.call("project/add", path=str(directory))["project"]["id"]],
    }
    command = [*get_workbench_command(), "search", QUERY, "--in", directory]
    bench.compare(
        "a local project of 10 MB",
        {
            OURS: lambda: server.call("search/run", **params),
            "workbench search": lambda: subprocess.run(
                command, env=bench.env, capture_output=True, check=True
            ),
        },
        rounds=5,
        target="1 s",
    )
    bench.report(
        "  slowest other request meanwhile", {OURS: _monitor_search(server, **params)[2] * 1000}, "ms"
    )
