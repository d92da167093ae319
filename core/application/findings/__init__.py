"""Checks a diff for findings, and stores which ones are dismissed."""
