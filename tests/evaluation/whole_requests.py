"""Scores whole searches on labelled requests: python -m tests.evaluation.whole_requests REQUESTS.jsonl CHECKOUTS

Each request runs through the `workbench` command with default settings, against the fake GitHub, which serves
every repository of repositories.jsonl.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from datetime import date
from pathlib import Path

from tests.evaluation.gate import format_ratio, read_cases, require_checkouts
from tests.fakes.github import GitHub

RECORDS = Path(__file__).with_name("repositories.jsonl")


def configure_records(github, records):
    """Make `github` serve only `records`, as old as they were when the newest of them was pushed."""
    age = date.today() - max(date.fromisoformat(record["pushedAt"]) for record in records)
    github.repositories = {record["repo"]: github.repositories[record["repo"]] for record in records}
    for record in records:
        repository = github.repositories[record["repo"]]
        # Built now, as a request would time out while the fake reads and compresses a large checkout.
        _ = repository.archive
        repository.fields |= {
            "language": record["language"],
            "license": record["license"] and {"spdx_id": record["license"]},
            "pushed_at": f"{date.fromisoformat(record['pushedAt']) + age}T00:00:00Z",
        }


def run_request(request, github, home):
    """Return the report or the failure of `request`, run with no settings but the address of `github`."""
    github.used.clear()
    inherited = {name: os.environ[name] for name in ("PATH", "PYTHONPYCACHEPREFIX") if name in os.environ}
    env = inherited | {"HOME": home} | github.get_environment(download_hosts=True)
    command = [sys.executable, "-m", "app_server", "search", "--json", "--timeout=600", "--", request]
    return json.loads(subprocess.run(command, env=env, capture_output=True).stdout)


def main():
    parser = argparse.ArgumentParser(description="Score whole searches on labelled requests.")
    parser.add_argument("requests", type=Path, help="one JSON request a line")
    parser.add_argument("checkouts", type=Path, help="holds an OWNER__NAME directory for each repository")
    parser.add_argument("--records", type=Path, default=RECORDS, help="the repositories to serve")
    parser.add_argument("--misses", action="store_true", help="list each request whose first result is wrong")
    options = parser.parse_args()
    records, cases = read_cases(options.records), read_cases(options.requests)
    require_checkouts(records, options.checkouts)
    first, reliable, wrong_count, max_api_requests = Counter(), Counter(), 0, 0
    with GitHub(options.checkouts) as github, tempfile.TemporaryDirectory() as home:
        configure_records(github, records)
        for case in cases:
            report = run_request(case["request"], github, home)
            best = next(iter(report.get("topProjects", [])), {"repo": None, "tier": None})
            is_right, is_reliable = best["repo"] in case["expected"], best["tier"] == "reliable"
            first[case["kind"]] += is_right
            reliable[case["kind"]] += is_right and is_reliable
            wrong_count += is_reliable and not is_right
            max_api_requests = max(max_api_requests, report["usage"]["githubRequests"])
            if options.misses and not is_right:
                print(f"{case['request']}: {best['repo']} ({best['tier']}), expected {case['expected']}")
                print(f"  {report['status']}: {report['summary']}")
    print(f"right project first: {format_ratio(first.total(), len(cases))}, target at least 80%")
    print(f"first and reliable: {format_ratio(reliable.total(), len(cases))}, target at least 55%")
    print(f"another project first and reliable: {format_ratio(wrong_count, len(cases))}")
    print(f"most API requests in a run: {max_api_requests}")
    for kind, count in Counter(case["kind"] for case in cases).items():
        print(f"  {kind}: {first[kind]} first, {reliable[kind]} reliable, of {count}")


if __name__ == "__main__":
    main()
