"""Finds the dependencies that a change adds."""
