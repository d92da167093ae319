"""The request lifecycle: sessions, method declarations, the request queue, workspaces and trust."""
