"""File system access for test runs, and the hooks that are loaded into test runners."""
