"""Each method is timed in one scenario: plain code that sets up, makes the timed calls and cleans up.

A scenario leaves the repository's `changed` files changed and the rest clean, so that it can run again.
"""

import functools
import importlib
import pkgutil
import time
from collections import defaultdict

from core.application.runtime.method import find_method
from tests.bench.client import ContenderError

_SCENARIOS = {}


def register_scenario(*methods):
    """Register the decorated function as the scenario that times `methods`."""

    def register_function(function):
        _SCENARIOS[function] = methods
        return function

    return register_function


def load_scenarios():
    """Return a mapping from each scenario to the methods that it times."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return _SCENARIOS


class ScenarioContext:
    """A scenario's access to one entry point. It supplies a required `threadId` or `projectId`."""

    def __init__(self, bench, entry_point, github):
        self.bench, self.entry_point, self.github = bench, entry_point, github
        self.repo = bench.repository
        self._timeout = bench.options.limit if entry_point.is_peer else None
        self.times = defaultdict(list)
        self.failures = {}

    def call(self, method, /, **params):
        """Call `method` without timing it."""
        with self.bench.enforce_timeout(self._timeout):
            return self.entry_point.server.call(method, **self._add_required_ids(method, params))

    def call_timed(self, method, /, **params):
        """Time `method`. If the entry point lacks it, call it untimed on the server; for a peer, return None."""
        if not self.entry_point.supports_method(method):
            return None if self.entry_point.is_peer else self.call(method, **params)
        return self.measure_call(
            method, functools.partial(self.entry_point.call, method, self._add_required_ids(method, params))
        )

    def measure_call(self, method, work):
        try:
            with self.bench.enforce_timeout(self._timeout):
                start_time = time.perf_counter()
                result = work()
                self.times[method].append((time.perf_counter() - start_time) * 1000)
        except ContenderError as failure:
            self.failures[method] = str(failure)
            raise
        return result

    def _add_required_ids(self, method, params):
        ids = {"threadId": self.entry_point.server.thread_id, "projectId": self.entry_point.server.project_id}
        fields = find_method(method).params.model_fields.values()
        return {
            field.alias: ids[field.alias] for field in fields if field.is_required() and field.alias in ids
        } | params
