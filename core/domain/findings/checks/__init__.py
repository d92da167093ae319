"""Finds the tests, lint and type checks that a change turns off through their configuration."""
