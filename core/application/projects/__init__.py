"""Projects, Threads, settings, events, and the connection's lifecycle."""
