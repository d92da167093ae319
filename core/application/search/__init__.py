"""One search run: its five stages, and the trace that they leave."""
