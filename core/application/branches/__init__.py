"""Switching branches, merging and rebasing, and continuing or aborting an operation, each with an undo."""
