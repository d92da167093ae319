"""Every method through every entry point, compared with bare git and the peers: one table."""

import statistics
import time

from tests.bench import entry_points
from tests.bench.client import ContenderError
from tests.bench.harness import format_number
from tests.bench.scenarios import ScenarioContext, load_scenarios
from tests.fakes.github import GitHub
from tests.fakes.sample import PROJECTS, write_projects
from tests.support.repo import Repo

# After a warm-up round, a column repeats a scenario for this long per method...
SECONDS_PER_METHOD = 0.5
MIN_ROUNDS, MAX_ROUNDS = 3, 100
# ...but starts no new round once the scenario has taken this long.
MAX_SECONDS_PER_SCENARIO = 6
# If the calls take this long over stdio, the transport is negligible and the other entry points are skipped.
STDIO_ONLY_THRESHOLD_SECONDS = 10
LEGEND = """\
Medians, in ms. `initialize` includes the start of the process, as does each call of the CLI.
-: not supported. *: one round, with no warm-up. =: skipped, as it takes many seconds over stdio.
A peer gets {limit:g} s for a call."""


def run(bench):
    options = bench.options
    projects = write_projects(bench.create_directory(), PROJECTS)
    Repo(projects / "acme-__quay").commit()
    github = bench.cleanup.enter_context(GitHub(projects))
    factories = entry_points.list_entry_points(bench, github.get_environment(token=True))
    if "sidecar" not in factories:
        print("(The frozen sidecar is not measured: run `make sidecar` first.)")
    columns = {name: start() for name, start in factories.items() if name in (options.column or factories)}
    table = _Table(columns)
    for scenario, methods in load_scenarios().items():
        if any(method.startswith(tuple(options.method or [""])) for method in methods):
            contexts = {
                name: ScenarioContext(bench, entry_point, github)
                for name, entry_point in columns.items()
                if any(map(entry_point.supports_method, methods))
            }
            skipped_columns = _run_round_robin(scenario, methods, contexts, options.effort)
            for method in methods:
                table.add_method(method, contexts, skipped_columns)
    table.add_row(
        "memory after all, MB",
        {name: entry_point.get_resident_megabytes() for name, entry_point in columns.items()},
    )
    print("", LEGEND.format(limit=options.limit), *table.notes, sep="\n")
    if table.ours_failed:
        raise SystemExit("A scenario failed.")


def _run_round_robin(scenario, methods, contexts, effort):
    """Run `scenario` round-robin on each of `contexts`, and return the names of the skipped columns."""
    rounds = {name: [] for name in contexts}

    def needs_another_round(name):
        durations, measured = rounds[name], rounds[name][1:]
        if not durations:
            return (
                name == entry_points.GIT
                or contexts[name].entry_point.is_peer
                or not _is_slow(contexts.get(entry_points.STDIO))
            )
        if (
            contexts[name].failures
            or sum(durations) > MAX_SECONDS_PER_SCENARIO * effort
            or len(measured) >= MAX_ROUNDS * effort
        ):
            return False
        return len(measured) < MIN_ROUNDS or sum(measured) < SECONDS_PER_METHOD * len(methods) * effort

    while any(map(needs_another_round, contexts)):
        for name in filter(needs_another_round, contexts):
            start_time = time.perf_counter()
            _run_scenario(scenario, methods, contexts[name])
            rounds[name].append(time.perf_counter() - start_time)
    return [name for name in contexts if not rounds[name]]


def _is_slow(context):
    return (
        context
        and sum(times[0] for times in context.times.values() if times) > STDIO_ONLY_THRESHOLD_SECONDS * 1000
    )


def _run_scenario(scenario, methods, context):
    try:
        scenario(context)
    except ContenderError as failure:
        cause = "not reached" if context.failures else f"in an untimed step: {failure}"
        untimed = [name for name in methods if not context.times[name]]
        context.failures = (
            dict.fromkeys(untimed if untimed or context.failures else methods, cause) | context.failures
        )
        context.entry_point.server.close()
        context.entry_point.restart_server()


class _Table:
    """A Markdown table, printed row by row, with the ratios of stdio to git and of each peer to stdio."""

    def __init__(self, columns):
        self._columns = columns
        self._ratios = [(entry_points.STDIO, entry_points.GIT)] if entry_points.GIT in columns else []
        self._ratios += [
            (name, entry_points.STDIO) for name, entry_point in columns.items() if entry_point.is_peer
        ]
        titles = [*columns, *map("/".join, self._ratios)]
        self._widths = [max(8, len(title)) for title in titles]
        self.notes, self.ours_failed = [], False
        self._print_row("method", titles)
        self._print_row("---", ["---:"] * len(titles))

    def add_method(self, method, contexts, skipped_columns):
        measurements, cold = {}, set()
        for name, context in contexts.items():
            if not context.entry_point.supports_method(method):
                continue
            times = context.times[method]
            if name in skipped_columns:
                measurements[name] = "="
            elif method in context.failures or not times:
                measurements[name] = "fails"
                self.notes.append(f"{method}, {name}: {context.failures.get(method, 'never timed')}")
                self.ours_failed |= not context.entry_point.is_peer
            else:
                measurements[name] = statistics.median(times[1:] or times)
                cold |= set() if times[1:] else {name}
        self.add_row(method, measurements, cold)

    def add_row(self, label, measurements, cold=()):
        cells = [
            format_number(measurements.get(name) or "-") + "*" * (name in cold) for name in self._columns
        ]
        for pair in self._ratios:
            numerator, denominator = (measurements.get(name) for name in pair)
            cells.append(
                f"{numerator / denominator:.2f}x"
                if isinstance(numerator, float) and isinstance(denominator, float)
                else ""
            )
        self._print_row(label, cells)

    def _print_row(self, label, cells):
        print(
            f"| {label:<20} |",
            *(f"{cell:>{width}} |" for cell, width in zip(cells, self._widths, strict=True)),
            flush=True,
        )
