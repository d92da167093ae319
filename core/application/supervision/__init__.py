"""Runs an agent until its work passes the tests and the check: `workbench run`."""
