"""JSON-RPC over stdio, a Unix socket and the browser's WebSocket."""
