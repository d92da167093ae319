"""The entry point of the PyInstaller build of `workbench`."""

import os
import signal
import sys

from app_server.cli.main import main


def restore_environment() -> None:
    """Revert the environment variables that PyInstaller's bootloader set.

    Bundled libraries still load, because the dynamic linker reads its search path only at startup.
    """
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if (original_path := os.environ.pop("LD_LIBRARY_PATH_ORIG", None)) is not None:
            os.environ["LD_LIBRARY_PATH"] = original_path


def load_login_environment() -> None:
    """Merge the login shell's environment into `os.environ`."""
    import asyncio

    from core.adapters.login_shell import read_login_environment

    # Exiting through SystemExit also terminates the login shell.
    previous_handler = signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    os.environ.update(asyncio.run(read_login_environment()))
    signal.signal(signal.SIGTERM, previous_handler)


restore_environment()
if os.environ.pop("WORKBENCH_LOGIN_SHELL", None):
    load_login_environment()
sys.exit(main())
