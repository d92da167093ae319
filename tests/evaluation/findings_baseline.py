"""Compares our secret findings with those of detect-secrets, which must be installed.

python -m tests.evaluation.findings_baseline OUTPUT.jsonl CHECKOUTS, on the --output of tests.evaluation.findings.
detect-secrets has its default plugins and filters, without verification. A secret counts if it is
in the added lines of a file and not in its removed lines.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from tests.evaluation.findings_history import run_git
from tests.evaluation.gate import read_cases


def list_new_secrets(directory, commit):
    """Yield the path, type and value of each secret that detect-secrets sees `commit` add."""
    from detect_secrets.core.scan import scan_file

    with tempfile.TemporaryDirectory() as temporary_directory:
        patch = run_git(directory, "show", "--format=", "--unified=0", commit)
        for section in f"\n{patch}".split("\ndiff --git ")[1:]:
            path = section.partition("\n")[0].rpartition(" b/")[2]
            lines = section.partition("\n@@")[2].split("\n")[1:]
            versions = []
            for marker in "+-":
                copy = Path(temporary_directory, Path(path).name)
                copy.write_text("".join(f"{line[1:]}\n" for line in lines if line.startswith(marker)))
                versions.append({(secret.type, secret.secret_value) for secret in scan_file(str(copy))})
                if not versions[0]:
                    break
            yield from ((path, *secret) for secret in versions[0].difference(*versions[1:]))


def main():
    from detect_secrets.settings import default_settings, get_settings

    parser = argparse.ArgumentParser(description="Compare secret findings with detect-secrets.")
    parser.add_argument("results", type=Path)
    parser.add_argument("checkouts", type=Path)
    args = parser.parse_args()
    counts = Counter()
    with default_settings():
        get_settings().disable_filters(
            "detect_secrets.filters.common.is_ignored_due_to_verification_policies"
        )
        for result in read_cases(args.results):
            if result.get("kind", "secret") != "secret":
                continue
            secrets = list(
                list_new_secrets(args.checkouts / result["repo"].replace("/", "__"), result["commit"])
            )
            severities = {item["severity"] for item in result["findings"] if item["kind"] == "secret"}
            counts.update({"commits": 1, "detect-secrets": bool(secrets), "ours": bool(severities)})
            counts["ours, above low"] += bool(severities - {"low"})
            if secrets or severities:
                print(result["repo"], result["commit"][:8], sorted(severities), len(secrets), secrets[:2])
    print(dict(counts))


if __name__ == "__main__":
    main()
