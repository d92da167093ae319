"""Shells in pseudoterminals."""
