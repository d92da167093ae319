"""Detects removed tests, skipped tests and weakened assertions."""
