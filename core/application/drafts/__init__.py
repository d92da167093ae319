"""Text that the user has typed and not yet saved or sent."""
