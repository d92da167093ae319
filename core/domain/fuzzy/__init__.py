"""Fuzzy path search: ranked subsequence matching, implemented with bit-parallel operations.

`index` ranks the match kinds, `block` finds the candidate paths, and `positions` verifies each candidate and
computes the positions to highlight.
"""
