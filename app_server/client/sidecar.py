"""The public `Client`, which owns a server subprocess."""

import os
import sys
from collections.abc import Mapping, Sequence
from types import TracebackType
from typing import Self

from app_server.client.methods import Methods
from protocol.lifecycle import ClientInfo
from protocol.version import PRODUCT_VERSION, PROTOCOL_VERSION


class Client(Methods):
    """Starts a server and connects to it. `git/diff` is `client.git_diff(...)`, and so on.

    `command` is any command that serves on its standard streams, such as `ssh host workbench serve`.
    """

    def __init__(
        self,
        command: Sequence[str] | None = None,
        *,
        database: str | os.PathLike[str] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        # -P keeps the current directory, which may be an untrusted repository, off the import path.
        command = command or [sys.executable, "-P", "-m", "app_server", "serve"]
        super().__init__([*command, *([f"--database={os.fspath(database)}"] if database else [])], env)
        try:
            client_info = ClientInfo(name="workbench-python", version=PRODUCT_VERSION)
            self.server = self.initialize(protocol_version=PROTOCOL_VERSION, client_info=client_info)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        error_type: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()
