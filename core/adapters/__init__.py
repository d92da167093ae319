"""All I/O: processes, git, files, SQLite and remote services. No rules."""
