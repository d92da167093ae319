"""The temporary directory of a test run: the hooks, their configuration and the report."""

import contextlib
import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path

from core.domain.testing.runner import RUN_FAILURE_NAME
from protocol.limits import MIB

_MAX_REPORT_BYTES = 256 * MIB


@contextlib.contextmanager
def create_run_directory(cwd: str, selected_tests: Sequence[str], checkouts: Sequence[str]) -> Iterator[str]:
    """Yield a directory that holds the hooks. `checkouts` starts with the one under test."""
    with tempfile.TemporaryDirectory(prefix="workbench-test-", ignore_cleanup_errors=True) as directory:
        for hook in resources.files(__package__).joinpath("hooks").iterdir():
            # The suffix makes a Python hook package data, which a frozen build keeps as source.
            Path(directory, hook.name.removesuffix(".in")).write_bytes(hook.read_bytes())
        config = {"cwd": cwd, "selectedTests": selected_tests, "runFailureName": RUN_FAILURE_NAME}
        Path(directory, "config.json").write_text(json.dumps(config), "ascii")
        Path(directory, "checkouts").write_bytes(os.fsencode("\0".join([cwd, *checkouts])))
        yield directory


def read_report(run_directory: str) -> bytes:
    """Return the report in `run_directory`, or b"" if no hook wrote one. Raise ValueError if it is too large."""
    report = Path(run_directory, "report")
    if not report.exists():
        return b""
    if (size := report.stat().st_size) > _MAX_REPORT_BYTES:
        raise ValueError(f"it is {size:,} bytes; the limit is {_MAX_REPORT_BYTES:,}")
    return report.read_bytes()
