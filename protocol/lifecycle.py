from typing import Literal

from pydantic import Field

from protocol.base import Label, Notification, Params, WireModel


class ClientInfo(Params):
    name: Label
    version: Label
    surface: Literal["cli", "desktop", "headless", "automation", "app_server", "internal"] | None = None


class InitializeParams(Params):
    protocol_version: Label
    client_info: ClientInfo


class Capabilities(WireModel):
    methods: list[str]
    event_replay: bool
    live_events: bool
    max_message_bytes: int


class InitializeResult(WireModel):
    protocol_version: Literal["1.0"]
    server_info: dict[str, str]
    client_info: dict[str, str]
    capabilities: Capabilities


class ServerWarning(Notification):
    """Events were dropped because the client read too slowly. Fetch them with `event/replay`."""

    method = "server.warning"

    code: str
    dropped: int
    replay_required: Literal[True] = True


class ServerWaiting(Notification):
    """A request has waited half a second for its checkout's lock, or is queued behind one that has. It runs when
    the lock is free, unless it is cancelled. Read requests sent after this notification do not wait for it."""

    method = "server.waiting"

    request_method: str
    thread_id: str | None
    holder_method: str | None = Field(description="The method that holds the lock, such as `git/commit`.")
    holder_process_id: int | None
    message: str


class ChangeProgress(Notification):
    """A request of this client that changes at least 1,000 paths, such as a revert, has written some of them."""

    method = "change.progress"

    request_method: str
    completed_count: int
    total_count: int
