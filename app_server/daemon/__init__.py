"""The background server, one for each database, and its client."""
