"""Adapters for the git executable: one module for each job, all built on `GitRunner`."""
