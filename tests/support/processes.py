"""Helpers for child processes."""

import contextlib
import os

import psutil

# A command prefix that drops the capabilities with which root bypasses file permissions.
UNPRIVILEGED_WRAPPER = ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-chown,-fowner"] * (
    os.geteuid() == 0
)


def is_running(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False
