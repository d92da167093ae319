"""File system access, confined to a workspace by `ConfinedDirectory`."""
