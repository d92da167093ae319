"""Several agents at one prompt, each in its own worktree: starting, comparing and choosing."""
