"""Records the prompts of terminal agents as Turns, from the events that their hooks report."""
