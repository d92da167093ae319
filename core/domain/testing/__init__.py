"""Test command discovery, and an adapter for each test runner."""
