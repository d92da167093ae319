"""The entry points: JSON-RPC transports, the CLI and MCP. They relay messages and contain no business rules."""
