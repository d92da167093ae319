"""Fetch, pull, push and pull requests."""
