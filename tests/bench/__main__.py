"""The black-box benchmark. Each module in suites/ has `run(bench)`."""

import argparse
import contextlib
import importlib
import os
import tempfile
from pathlib import Path

from tests.bench.harness import Bench

SUITES = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("[a-z]*.py"))

parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"default: all of {', '.join(SUITES)}")
parser.add_argument(
    "--peer",
    action="append",
    default=[],
    metavar="NAME=COMMAND",
    help="another protocol-1.0 server; it is given --database PATH",
)
parser.add_argument("--repository", help="measure a copy of this repository instead of a generated one")
parser.add_argument("--files", type=int, default=20_000)
parser.add_argument("--changed", type=int, default=200)
parser.add_argument("--effort", type=float, default=1, help="scales the number of rounds")
parser.add_argument(
    "--limit", type=float, default=20, metavar="SECONDS", help="the timeout of one call to a peer"
)
parser.add_argument("--method", action="append", metavar="PREFIX", help="in `methods`: only such rows")
parser.add_argument("--column", action="append", metavar="COLUMN", help="in `methods`: only this column")
options = parser.parse_args()
if unknown := set(options.suites) - set(SUITES):
    parser.error(f"there is no suite {', '.join(unknown)}")
if any("=" not in peer.partition(" ")[0] for peer in options.peer):
    parser.error("give each peer as NAME=COMMAND")

with tempfile.TemporaryDirectory(prefix="workbench-bench-") as scratch, contextlib.ExitStack() as cleanup:
    bench = Bench(options, Path(os.path.realpath(scratch)), cleanup)
    for suite in options.suites or SUITES:
        print(f"\n## {suite}", flush=True)
        importlib.import_module(f"tests.bench.suites.{suite}").run(bench)
        cleanup.close()
