"""What terminal agents report to hooks, and how their settings declare hooks."""
