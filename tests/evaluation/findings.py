"""Scores `review/check` on real repositories: python -m tests.evaluation.findings SET CHECKOUTS

mined: labelled commits. planted: seeded edits of real files. ordinary: the latest commits, for false alarms.
Each change is checked by a real server, in an untrusted project.
"""

import argparse
import contextlib
import json
import tempfile
from collections import Counter
from pathlib import Path

from tests.evaluation.findings_history import list_ordinary_commits
from tests.evaluation.findings_planting import plant_changes
from tests.evaluation.gate import format_ratio, read_cases, require_checkouts
from tests.support.repo import clean_environment
from tests.support.server import Server, ServerError

DIRECTORY = Path(__file__).parent


def list_cases(name, record, directory):
    """Return the cases of the set `name` for the repository `record`, which is cloned in `directory`."""
    if name == "ordinary":
        return [{"commit": commit} for commit in list_ordinary_commits(directory, record)]
    if name == "planted":
        return list(plant_changes(directory, record))
    return [case for case in read_cases(DIRECTORY / "findings-mined.jsonl") if case["repo"] == record["repo"]]


def check_cases(name, records, checkouts, kinds):
    """Yield each case of the set `name` with its `findings` and `unchecked` files."""
    with tempfile.TemporaryDirectory() as home:
        server = Server(Path(home, "workbench.sqlite3"), clean_environment(Path(home)))
        with contextlib.closing(server):
            for record in records:
                directory = checkouts / record["repo"].replace("/", "__")
                workspace = server.open(directory.resolve(), trusted=False)
                for case in list_cases(name, record, directory):
                    try:
                        pages = list(workspace.iter_pages("review/check", commit=case["commit"], kinds=kinds))
                    except ServerError as error:
                        # A clone may lack its largest blobs. A labelled case then counts as missed.
                        print("failed:", record["repo"], case["commit"], error)
                        if name == "ordinary":
                            continue
                        pages = []
                    lists = {
                        key: [item for page in pages for item in page[key]]
                        for key in ("findings", "unchecked")
                    }
                    yield {"repo": record["repo"]} | case | lists


def print_recall(results):
    """Print how many cases have a finding of their kind in their file."""
    totals, found = Counter(), Counter()
    for result in results:
        is_found = any(
            (item["kind"], item["path"]) == (result["kind"], result["path"]) for item in result["findings"]
        )
        totals[result["kind"]] += 1
        found[result["kind"]] += is_found
        if not is_found:
            print("missed:", *(result[key] for key in ("kind", "repo", "commit", "path")))
    for kind in sorted(totals):
        print(f"{kind}: {format_ratio(found[kind], totals[kind])}")
    print(f"found: {format_ratio(found.total(), totals.total())}, target at least 90%")


def print_precision(results):
    """Print how many commits have a `high` finding, and how many of them have one that is labelled true."""
    labels = {
        (case["commit"], case["kind"]): case["true"] for case in read_cases(DIRECTORY / "findings-high.jsonl")
    }
    flagged_count = true_count = 0
    for result in results:
        kinds = {item["kind"] for item in result["findings"] if item["severity"] == "high"}
        verdicts = {kind: labels.get((result["commit"], kind)) for kind in kinds}
        flagged_count += bool(kinds)
        true_count += any(verdicts.values())
        for kind in (kind for kind, verdict in verdicts.items() if verdict is None):
            print("unlabelled:", kind, result["repo"], result["commit"])
    print(f"commits with a high finding: {format_ratio(flagged_count, len(results))}, target at most 5%")
    print(f"true on reading: {format_ratio(true_count, flagged_count)}, target at least 80%")


def main():
    parser = argparse.ArgumentParser(description="Score review/check on real repositories.")
    parser.add_argument("set", choices=["mined", "planted", "ordinary"])
    parser.add_argument("checkouts", type=Path, help="holds a clone named OWNER__NAME of each repository")
    parser.add_argument("--repositories", type=Path, default=DIRECTORY / "findings-repositories.jsonl")
    parser.add_argument("--kinds", nargs="+", help="look only for these kinds of finding")
    parser.add_argument("--output", type=Path, help="write each case and its findings here, one a line")
    args = parser.parse_args()
    records = read_cases(args.repositories)
    require_checkouts(records, args.checkouts)
    results = list(check_cases(args.set, records, args.checkouts, args.kinds))
    if args.output:
        args.output.write_text("".join(json.dumps(result) + "\n" for result in results))
    (print_precision if args.set == "ordinary" else print_recall)(results)


if __name__ == "__main__":
    main()
