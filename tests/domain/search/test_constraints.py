from datetime import date

import pytest

from core.domain.search.candidates import Candidate
from core.domain.search.constraints import check_constraints
from protocol.search import FeatureSpec, SearchSpec


def get_status(record, **constraints):
    spec = SearchSpec(must_have=[FeatureSpec(feature="wiki")], **constraints)
    (check,) = check_constraints(Candidate("a/b", "", **record), spec, date(2026, 6, 1))
    return check.status


@pytest.mark.parametrize(
    ("expected", "actual", "status"),
    [
        ("Apache", "Apache-2.0", "met"),
        ("apache 2", "Apache-2.0", "met"),
        ("GPLv3", "GPL-2.0", "unmet"),
        ("GPL", "LGPL-2.1", "unmet"),
        ("MIT or BSD", "BSD-3-Clause", "met"),
        ("permissive", "MPL-2.0", "unmet"),
        ("not GPL", "AGPL-3.0", "unmet"),
        ("not GPL", "MIT", "met"),
        ("MIT", None, "unknown"),
    ],
)
def test_license(expected, actual, status):
    assert get_status({"license": actual}, license=expected) == status


@pytest.mark.parametrize(
    ("record", "status"),
    [
        ({"pushed_at": "2025-06-01T00:00:00Z"}, "met"),
        ({"pushed_at": "2025-05-31T00:00:00Z"}, "unmet"),
        ({"pushed_at": "2026-05-31T00:00:00Z", "archived": True}, "unmet"),
        ({}, "unknown"),
    ],
)
def test_maintenance(record, status):
    assert get_status(record, maintained=True) == status
