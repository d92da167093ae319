"""Syntax trees by tree-sitter, and token-level views of their expressions."""
