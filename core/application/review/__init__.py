"""Comments and viewed marks."""
