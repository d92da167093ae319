"""Parsers and value types for git's formats."""
