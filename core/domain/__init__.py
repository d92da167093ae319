"""Pure functions and values. No I/O."""
