"""Scores the search gate on labelled cases: python -m tests.evaluation.gate CASES.jsonl CHECKOUTS_DIR"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

from core.domain.search.evaluation import to_gate_features
from core.domain.search.gate import ProjectContent, get_readable_kind, judge_features
from protocol.search import FeatureSpec

STATUSES = ("supported", "different", "missing", "unknown")


def read_checkout(directory, repo):
    sizes = {
        file.relative_to(directory).as_posix(): file.stat().st_size
        for file in directory.rglob("*")
        if file.is_file() and not file.is_symlink() and ".git" not in file.relative_to(directory).parts
    }
    texts = {
        path: (directory / path).read_bytes() for path, size in sizes.items() if get_readable_kind(path, size)
    }
    return ProjectContent((repo.partition("/")[2],), list(sizes), texts)


def read_cases(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8-sig").split("\n") if line.strip()]


def require_checkouts(cases, checkouts):
    """Exit if `checkouts` lacks the repository of one of `cases`, because a partial score would mislead."""
    commits = {case["repo"]: case["commit"] for case in cases}
    absent = [
        f"{directory}: check out {repo} at {commit}"
        for repo, commit in commits.items()
        if not (directory := checkouts / repo.replace("/", "__")).is_dir()
    ]
    if absent:
        sys.exit("\n".join(absent))


def judge_cases(cases, checkouts):
    """Yield each of `cases` with its verdict on the repository in `checkouts`."""
    require_checkouts(cases, checkouts)
    by_repo = defaultdict(list)
    for case in cases:
        by_repo[case["repo"]].append(case)
    for repo, repo_cases in by_repo.items():
        content = read_checkout(checkouts / repo.replace("/", "__"), repo)
        specs = [
            FeatureSpec(
                feature=case["feature"],
                aliases=case.get("aliases", []),
                components=case.get("components", {}),
            )
            for case in repo_cases
        ]
        yield from zip(repo_cases, judge_features(content, to_gate_features(specs, content)), strict=True)


def list_proof_flags(case, verdict):
    """Return, for each line that `verdict` shows, whether it is among the `proof` locations of `case`."""
    shown = (*verdict.references, *verdict.closest)
    return [f"{cited.locator}:{cited.line_start or ''}" in case["proof"] for cited in shown]


def format_ratio(part, whole):
    return f"{part}/{whole} ({part / whole:.0%})" if whole else "0/0"


def print_scores(results):
    counts = Counter((case["truth"], verdict.status) for case, verdict in results)
    labelled = Counter(case["truth"] for case, _ in results)
    claimed = sum(verdict.status == "supported" for _, verdict in results)
    proved = counts["supported", "supported"]
    print(f"{len(results)} cases on {len({case['repo'] for case, _ in results})} repositories")
    print(f"false supported claims: {format_ratio(claimed - proved, claimed)}, target at most 10%")
    print(f"true features found: {format_ratio(proved, labelled['supported'])}")
    print(
        f"true features called missing: {format_ratio(counts['supported', 'missing'], labelled['supported'])}"
    )
    if proofs := [(verdict, list_proof_flags(case, verdict)) for case, verdict in results if "proof" in case]:
        first_flags = [flags[0] for verdict, flags in proofs if verdict.status == "supported"]
        print(
            f"proof among the lines shown: {format_ratio(sum(any(flags) for _, flags in proofs), len(proofs))}"
        )
        print(f"first cited line is proof: {format_ratio(sum(first_flags), len(first_flags))}")
    print(
        f"absences missing: {format_ratio(counts['missing', 'missing'], labelled['missing'])}, target at least 60%"
    )
    print("\nlabel \\ gate" + "".join(f"{status:>11}" for status in STATUSES))
    for truth in STATUSES:
        print(f"{truth:<12}" + "".join(f"{counts[truth, status]:>11}" for status in STATUSES))


def print_misses(results):
    for case, verdict in results:
        if verdict.status != case["truth"]:
            print(f"\n{case['repo']}: {case['feature']}: {verdict.status}, labelled {case['truth']}")
            if "why" in case:
                print(f"  label: {case['why']}")
            for reference in (*verdict.references, *verdict.closest):
                print(f"  {reference.locator}:{reference.line_start or ''} {reference.excerpt!r}")


def main(arguments=None):
    parser = argparse.ArgumentParser(description="Score the search gate on labelled cases.")
    parser.add_argument("cases", type=Path, help="one JSON case a line")
    parser.add_argument(
        "checkouts", type=Path, help="a directory with an OWNER__NAME directory for each repository"
    )
    parser.add_argument("--misses", action="store_true", help="list each wrong verdict with its references")
    options = parser.parse_args(arguments)
    results = list(judge_cases(read_cases(options.cases), options.checkouts))
    print_scores(results)
    if options.misses:
        print_misses(results)


if __name__ == "__main__":
    main()
