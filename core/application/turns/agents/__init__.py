"""Turns that an ACP agent executes."""
