"""The ancestors of this process. It avoids psutil, whose import would double the time of `workbench hook`."""

import contextlib
import os
import sys

_MAX_ANCESTOR_COUNT = 64


def list_ancestor_process_ids() -> list[int]:
    """Return the ids of this process's ancestors, the nearest first, as far as they can be read."""
    process_ids = [os.getppid()]
    with contextlib.suppress(OSError):
        while len(process_ids) < _MAX_ANCESTOR_COUNT and (parent_id := _get_parent_id(process_ids[-1])):
            process_ids.append(parent_id)
    return process_ids


if sys.platform == "darwin":
    import ctypes

    _PROC_PIDT_SHORTBSDINFO = 13

    def _get_parent_id(process_id: int) -> int:
        # `struct proc_bsdshortinfo` is 64 bytes and starts with the pid and the ppid. It stays zero on failure.
        fields = (ctypes.c_uint32 * 16)()
        ctypes.CDLL(None).proc_pidinfo(
            process_id, _PROC_PIDT_SHORTBSDINFO, ctypes.c_uint64(0), fields, ctypes.sizeof(fields)
        )
        return int(fields[1])

else:

    def _get_parent_id(process_id: int) -> int:
        with open(f"/proc/{process_id}/stat", "rb") as file:
            # The state and the ppid follow the command name, which may itself contain parentheses.
            return int(file.read().rpartition(b")")[2].split()[1])
