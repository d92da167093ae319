"""Scenarios of the methods that check a change."""

from tests.bench.scenarios import register_scenario


@register_scenario("review/check", "finding/dismiss", "finding/export")
def measure_findings(context):
    context.repo.edit_file()
    context.call_timed("review/check")
    context.call_timed("finding/dismiss", findingId="0" * 16)
    context.call_timed("finding/export")
