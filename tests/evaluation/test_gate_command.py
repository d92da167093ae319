import json
import subprocess
import sys
from pathlib import Path

from tests.evaluation.gate import read_cases
from tests.fakes.sample import PROJECTS, QUERY, write_projects

EVALUATION_DIRECTORY = Path(__file__).parent


def run_scoring(*arguments, module="gate"):
    command = [sys.executable, "-m", f"tests.evaluation.{module}", *map(str, arguments)]
    return subprocess.run(command, cwd=EVALUATION_DIRECTORY.parents[1], capture_output=True, text=True)


def write_cases(directory, truths):
    case = {"repo": "someone/kestrel", "commit": "0" * 40, "aliases": [], "why": "a reason"}
    lines = [json.dumps({**case, "feature": name, "truth": truth}) for name, truth in truths.items()]
    (directory / "cases.jsonl").write_text("\n".join(lines) + "\n")
    return directory / "cases.jsonl"


def test_prints_the_three_figures_and_on_request_the_misses(tmp_path):
    (tmp_path / "someone__kestrel").mkdir()
    (tmp_path / "someone__kestrel/README.md").write_text("It supports FTP and NFS. SFTP is not supported.")
    cases = write_cases(
        tmp_path, {"FTP": "supported", "NFS": "unknown", "SMB": "supported", "SFTP": "missing"}
    )

    printed = run_scoring(cases, tmp_path).stdout
    assert "false supported claims: 1/2 (50%)" in printed
    assert "true features found: 1/2 (50%)" in printed
    assert "absences missing: 1/1 (100%)" in printed
    assert "NFS" not in printed
    assert "NFS: supported, labelled unknown" in run_scoring(cases, tmp_path, "--misses").stdout


def test_names_the_checkouts_that_are_needed(tmp_path):
    result = run_scoring(write_cases(tmp_path, {"FTP": "supported"}), tmp_path)
    assert result.returncode == 1
    assert f"check out someone/kestrel at {'0' * 40}" in result.stderr


def test_no_repository_is_in_two_sets():
    names = ("gate-tuning", "gate-held-out", "gate-traps", "phrases-tuning", "phrases-blind")
    sets = [{case["repo"] for case in read_cases(EVALUATION_DIRECTORY / f"{name}.jsonl")} for name in names]
    assert all(sets)
    assert sum(map(len, sets)) == len(set().union(*sets))


def test_scores_the_cited_lines_against_the_proof(tmp_path):
    (tmp_path / "someone__kestrel").mkdir()
    (tmp_path / "someone__kestrel/README.md").write_text("It supports FTP.\n\nIt supports NFS.\n")
    case = {"repo": "someone/kestrel", "commit": "0" * 40, "truth": "supported", "proof": ["README.md:1"]}
    (tmp_path / "cases.jsonl").write_text(
        "\n".join(json.dumps(case | {"feature": name}) for name in ("FTP", "NFS"))
    )
    assert "proof among the lines shown: 1/2" in run_scoring(tmp_path / "cases.jsonl", tmp_path).stdout


def test_scores_whole_requests(tmp_path):
    write_projects(tmp_path, PROJECTS)
    record = {"commit": "0" * 40, "language": "Go", "license": "MIT", "pushedAt": "2026-01-01"}
    (tmp_path / "records").write_text("\n".join(json.dumps(record | {"repo": name}) for name in PROJECTS))
    (tmp_path / "cases").write_text(
        json.dumps({"request": QUERY, "kind": "plain", "expected": ["acme-/quay"]})
    )
    arguments = (tmp_path / "cases", tmp_path, "--records", tmp_path / "records")
    assert "first and reliable: 1/1" in run_scoring(*arguments, module="whole_requests").stdout
