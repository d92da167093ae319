"""Turns: their checkpoints, changes and reverts."""
