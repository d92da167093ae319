"""The params and results of the methods that only the background server's socket has."""

from protocol.base import Id, Params, WireModel


class DaemonStatus(WireModel):
    process_id: int
    version: str
    socket_path: str
    log_path: str
    turn_count: int
    terminal_count: int
    browser_count: int


class DaemonOpenParams(Params):
    project_id: Id
    thread_id: Id
    port: int | None
    launch_browser: bool
    # Names and values are in the wire form of paths, because they may not be UTF-8.
    environment: dict[str, str]


class DaemonOpenResult(WireModel):
    url: str
