"""Native file events for a workspace and its repository."""
