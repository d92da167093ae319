"""Paged diffs of the working tree, a commit or a Turn."""
