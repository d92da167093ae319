"""SQLite: the database of projects and Threads, and the undo store."""
