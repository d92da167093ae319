"""Finds the credentials that a change adds."""
