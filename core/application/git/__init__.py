"""Status, staging, discarding, committing and history."""
