"""A typed client for scripts. It communicates with a server process, and imports nothing from `core`."""

from app_server.client.connection import Message, RpcError
from app_server.client.sidecar import Client

__all__ = ["Client", "Message", "RpcError"]
