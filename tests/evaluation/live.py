"""Runs real searches with your settings, network and quota, and keeps a record of each. See docs/search.md."""

import argparse
import hashlib
import json
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

from protocol.version import PRODUCT_VERSION
from tests.evaluation.live_rules import check_rules

REQUESTS = [
    "a Python HTTP client with HTTP/2 and SOCKS proxy support",
    "a self-hosted bookmark manager with full-text search, ideally with a browser extension",
    "支持中文分词的全文搜索引擎，最好能持久化",
]
INDEPENDENT_RUNS = 2


def run_workbench(*arguments):
    done = subprocess.run([sys.executable, "-m", "app_server", *arguments], stdout=subprocess.PIPE)
    return json.loads(done.stdout)


def read_configuration():
    """Return the settings by name. A secret is represented by its source."""
    settings = run_workbench("call", "settings/read")["settings"]
    return {"version": PRODUCT_VERSION} | {one["name"]: one["value"] or one["source"] for one in settings}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="where the records go")
    parser.add_argument("requests", nargs="*", default=REQUESTS)
    parser.add_argument(
        "--pause", type=float, default=61, help="seconds between runs, for GitHub's search limit"
    )
    arguments = parser.parse_args()
    arguments.directory.mkdir(parents=True, exist_ok=True)
    setup = read_configuration()
    fingerprint = hashlib.sha256(json.dumps(setup, sort_keys=True).encode()).hexdigest()
    failures = 0
    for number, request in enumerate(text for text in arguments.requests for _ in range(INDEPENDENT_RUNS)):
        time.sleep(arguments.pause if number else 0)
        report = run_workbench("search", "--format=json", "--diagnostics", "--refresh", "--", request)
        rules = check_rules(report)
        record = {
            "request": request,
            "configuration": setup,
            "fingerprint": fingerprint,
            "report": report,
            "assessment": rules,
        }
        path = arguments.directory / f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{number}.json"
        path.write_text(json.dumps(record, ensure_ascii=False, indent=2), "utf-8")
        broken = [rule for rule, holds in rules.items() if not holds]
        failures += bool(broken)
        print(
            f"{path}: {report['status']}, {'broke: ' + '; '.join(broken) if broken else 'every rule holds'}"
        )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
