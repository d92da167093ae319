"""A Thread's git worktree: creation, merge, clean, and the undo of a clean."""
