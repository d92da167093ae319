"""Checkpoints: scans a workspace, stores what changed, and exposes the stored content to git."""
