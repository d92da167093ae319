"""Limits that `process` and `process_tree` share. `process_tree` is imported lazily, as psutil loads slowly."""

# The time between SIGTERM and SIGKILL.
KILL_GRACE_SECONDS = 0.75
