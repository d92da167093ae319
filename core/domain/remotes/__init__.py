"""Remote URLs, the output of git's network commands, and pull request text."""
