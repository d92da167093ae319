"""Generators for the files derived from the method declarations. `make generate` runs them."""
