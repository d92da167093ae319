"""The harness: it times contenders round-robin within one run and prints each relative to Workbench."""

import contextlib
import functools
import os
import shlex
import signal
import statistics
import tempfile
import time
from pathlib import Path

from tests.bench import repositories
from tests.bench.client import BenchClient, CallTimeout, ContenderError
from tests.support.repo import clean_environment
from tests.support.server import get_workbench_command

OURS, CODEX = "workbench", "Codex"
_TIMEOUT_SECONDS = 300


class Bench:
    def __init__(self, options, scratch, cleanup):
        self.options = options
        self.scratch = scratch
        self.cleanup = cleanup
        self.env = clean_environment(self.create_directory())
        # The command of each server, by name. `--database PATH` is appended.
        self.commands = {OURS: [*get_workbench_command(), "serve"]}
        for peer in options.peer:
            name, _, command = peer.partition("=")
            self.commands[name] = shlex.split(command)

    def create_directory(self):
        """Create and return an empty temporary directory."""
        return Path(tempfile.mkdtemp(dir=self.scratch))

    @contextlib.contextmanager
    def enforce_timeout(self, seconds=None):
        """Raise CallTimeout in the block after `seconds`. The default only catches a hang."""
        seconds = seconds or _TIMEOUT_SECONDS

        def raise_timeout(number, frame):
            raise CallTimeout(f"no response in {seconds:g} s")

        signal.signal(signal.SIGALRM, raise_timeout)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

    @functools.cached_property
    def repository(self):
        """The repository that all suites share. A suite leaves only its `changed` files modified."""
        path, options = self.create_directory() / "repo", self.options
        if options.repository:
            repo = repositories.copy_repository(os.path.abspath(options.repository), path, options.changed)
        else:
            repo = repositories.generate_repository(path, options.files, options.changed)
        print(f"({len(repo.files):,} files, {len(repo.changed):,} changed)", flush=True)
        return repo

    def start(self, name=OURS, database=None, env=None):
        database = database or self.create_directory() / "database.sqlite3"
        client = BenchClient(
            [*self.commands[name], "--database", str(database)], self.env | (env or {}), self.scratch
        )
        self.cleanup.callback(client.close)
        return client

    def start_servers(self, directory):
        """Start Workbench and each peer with a Thread in `directory`, and return the clients by name."""
        return {name: self.start(name).open(directory) for name in self.commands}

    def compare(self, label, contenders, before=lambda: None, rounds=15, target=""):
        """Time `contenders` (callables by name, Workbench first) and print the medians. `before` is untimed setup."""
        times = {name: [] for name in contenders}
        for _ in range(1 + max(1, round(rounds * self.options.effort))):
            for name, contender in contenders.items():
                samples = times[name]
                # A contender that takes seconds runs for a few rounds only.
                if not samples or not (
                    isinstance(samples[-1], str) or (len(samples) > 2 and samples[-1] > 2000)
                ):
                    before()
                    samples.append(
                        self.measure_call(contender, self.options.limit if self._is_peer(name) else None)
                    )
        # The first round warms up.
        medians = {
            name: samples[-1] if isinstance(samples[-1], str) else statistics.median(samples[1:])
            for name, samples in times.items()
        }
        self.report(label, medians, "ms", target)
        return medians

    def _is_peer(self, name):
        return name == CODEX or (name != OURS and name in self.commands)

    def measure_call(self, work, limit=None):
        """Return the duration of `work()` in milliseconds, or its failure message."""
        try:
            with self.enforce_timeout(limit):
                start_time = time.perf_counter()
                work()
                return (time.perf_counter() - start_time) * 1000
        except ContenderError as failure:
            return f"fails: {failure}"

    def report(self, label, values, unit, target=""):
        """Print a row of `values` by contender, Workbench first. A string value is a failure message."""
        (_, ours), *others = values.items()
        cells = [_format_quantity(ours, unit)]
        for name, value in others:
            comparable = not isinstance(ours, str) and not isinstance(value, str) and ours and value
            ratio = f" (ours {ours / value:.2f}x, theirs {value / ours:.1f}x)" if comparable else ""
            cells.append(f"{name} {_format_quantity(value, unit)}{ratio}")
        print(f"{label:<44} {' | '.join(cells)}{f'   [target: {target}]' if target else ''}", flush=True)


def format_number(value):
    return value if isinstance(value, str) else f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def _format_quantity(value, unit):
    return value if isinstance(value, str) else f"{format_number(value)} {unit}"
