"""Test command lookup, test execution and result storage."""
