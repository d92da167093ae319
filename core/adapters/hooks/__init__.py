"""The settings files, transcripts and processes of terminal agents."""
