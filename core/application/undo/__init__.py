"""Listing and applying undo entries."""
